#include "io/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "base/text.hpp"
#include "io/secrets.hpp"
#include "io/supervisor.hpp"

namespace shakedown {
namespace {

constexpr std::size_t tail_lines = 20;
constexpr std::size_t longest_line = 64 << 10;

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe2");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::map<std::string, std::string> environment_for(const Command& command) {
  std::map<std::string, std::string> env = command.env;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    env.emplace(pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
  }
  // So that a plan can launch `shakedown sim` from a build that is not installed.
  const std::string own_folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  env.emplace("PATH", "/usr/bin:/bin").first->second += ":" + own_folder;
  return env;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn_supervisor(const Command& command, int input, int output) {
  std::vector<std::string> args{"shakedown", supervise_command, command.line};
  std::vector<std::string> env;
  for (const auto& [name, value] : environment_for(command))
    env.emplace_back(name).append("=").append(value);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  // In its own session, Ctrl-C reaches only shakedown, which then stops things in order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t process = 0;
  const int error = posix_spawn(&process, "/proc/self/exe", &actions, &attributes,
                                pointers_to(args).data(), pointers_to(env).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a server");
  return process;
}

}  // namespace

Process::Process(const Command& command) {
  std::filesystem::create_directories(command.log.parent_path());
  auto [input, lifeline] = make_pipe();
  auto [output, written] = make_pipe();
  supervisor_ = spawn_supervisor(command, input.get(), written.get());
  lifeline_ = std::move(lifeline);
  output_ = std::move(output);
  copier_ = std::jthread(
      [this, path = command.log](const std::stop_token& stop) { copy_log(path, stop); });
}

Process::~Process() { stop(); }

// The log passes through here, whole lines at a time, so that keys can be taken out of it.
void Process::copy_log(const std::filesystem::path& path, const std::stop_token& stop) {
  std::ofstream log(path, std::ios::app);
  const auto keep = [&](std::string& line) {
    const std::string clean = redacted(std::exchange(line, {}));
    log << clean << '\n';
    const std::lock_guard lock(tail_mutex_);
    tail_.push_back(printable(clean, 400));
    if (tail_.size() > tail_lines) tail_.pop_front();
  };
  std::string line;
  std::array<char, 16384> buffer;
  for (pollfd ready{.fd = output_.get(), .events = POLLIN};; log.flush()) {
    if (poll(&ready, 1, 100) <= 0) {
      if (stop.stop_requested()) break;
      continue;
    }
    const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    for (const char byte : std::string_view(buffer.data(), static_cast<std::size_t>(size))) {
      const bool ends_line = byte == '\n' || byte == '\r';
      if (!ends_line) line += byte;
      if ((ends_line && !line.empty()) || line.size() >= longest_line) keep(line);
    }
  }
  if (!line.empty()) keep(line);
}

std::optional<int> Process::exit_status() {
  int status = 0;
  if (!status_ && waitpid(supervisor_, &status, lifeline_.valid() ? WNOHANG : 0) != 0) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

void Process::stop() {
  lifeline_ = Descriptor();
  exit_status();
  copier_ = {};
}

std::string Process::log_tail() {
  const std::lock_guard lock(tail_mutex_);
  return join({tail_.begin(), tail_.end()}, "\n");
}

bool can_start(const Command& command, std::string& program) {
  program = command.line.substr(0, command.line.find_first_of(" \t\n"));
  constexpr std::string_view shell_words =
      " . : cd exec eval export set source trap ulimit umask unset command exit if for while until "
      "case ";
  if (shell_word(program) != program || contains(shell_words, " " + program + " ")) return true;
  const auto folders = contains(program, "/") ? std::vector<std::string>{""}
                                              : split(environment_for(command)["PATH"], ':');
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return access((std::filesystem::path(command.folder) / folder / program).c_str(), X_OK) == 0;
  });
}

}  // namespace shakedown
