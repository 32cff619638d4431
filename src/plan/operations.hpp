// The plan's part for the operations stage.
#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace shakedown {

struct OperationsSettings {
  std::optional<Duration> soak;
};

struct OperationsNeeds {
  std::optional<double> availability;
};

// How a platform is deployed, where that is not by a child process on this host.
struct Deployment {
  std::string exec;  // Runs a command on the platform's host: "ssh npu-1". Empty for this one.
};

}  // namespace shakedown
