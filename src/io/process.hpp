#pragma once

#include <sys/types.h>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "io/descriptor.hpp"

namespace shakedown {

struct Command {
  std::string line;  // For /bin/sh.
  std::string folder;
  std::map<std::string, std::string> env;
  std::filesystem::path log;
};

// A shell command and all that it starts, which end when this object does.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();

  // Nothing while it runs.
  std::optional<int> exit_status();
  // Returns once every descendant has ended and the log is whole.
  void stop();
  std::string log_tail();

 private:
  void copy_log(const std::filesystem::path& path, const std::stop_token& stop);

  pid_t supervisor_ = 0;
  std::optional<int> status_;
  Descriptor lifeline_;
  Descriptor output_;
  std::mutex tail_mutex_;
  std::deque<std::string> tail_;
  std::jthread copier_;
};

// False only if the line plainly starts with a program that doesn't exist; that is `program`.
bool can_start(const Command& command, std::string& program);

}  // namespace shakedown
