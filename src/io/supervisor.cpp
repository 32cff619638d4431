#include "io/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>
#include <vector>

#include "io/clock.hpp"
#include "io/descriptor.hpp"
#include "io/signals.hpp"

namespace shakedown {
namespace {

constexpr Duration time_to_exit = 10s;

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    // The state and the parent follow the command's name, which may itself hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent) children.emplace(parent, std::stoi(name));
  }
  std::vector<pid_t> found{getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto [first, last] = children.equal_range(found[i]);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
  }
  found.erase(found.begin());
  return found;
}

// Collects ended children, noting the shell's status. False once there are none left.
bool reap(pid_t shell, int& shell_status) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == shell)
      shell_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return ended == 0;
}

pid_t start_shell(const std::string& command) {
  const pid_t shell = checked(fork(), "fork");
  if (shell != 0) return shell;
  // In a group of its own, so that a script's `kill 0` spares the supervisor.
  setpgid(0, 0);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  _exit(127);
}

}  // namespace

int supervise(const std::string& command) {
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  catch_signals();
  const pid_t shell = start_shell(command);
  int status = 0;
  // A shell that ends well may have left the server running behind it.
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (reap(shell, status) && status == 0 && !interrupted() && poll(&input, 1, 20) <= 0) {
  }
  for (const pid_t process : descendants()) {
    kill(process, SIGTERM);
    kill(process, SIGCONT);
  }
  int ignored = 0;
  for (const Instant deadline = now() + time_to_exit; reap(shell, ignored);) {
    if (now() > deadline) {
      for (const pid_t process : descendants()) kill(process, SIGKILL);
    }
    // A process stuck in a driver outlives SIGKILL, and must not hang the run.
    if (now() > deadline + time_to_exit) break;
    std::this_thread::sleep_for(10ms);
  }
  return status;
}

}  // namespace shakedown
