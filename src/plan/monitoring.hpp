// The plan's part for telemetry and logs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace shakedown {

struct MonitoringSettings {
  Duration period = 1s;
};

struct MonitoringNeeds {
  std::optional<int> unexplained_failures;
};

// Where one platform can be watched.
struct Sources {
  std::vector<std::string> telemetry;
};

}  // namespace shakedown
