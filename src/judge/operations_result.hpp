// What the drills showed, beside their findings.
#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"

namespace shakedown {

// A time in which the platform failed requests, hung or gave wrong answers.
struct Incident {
  std::string drill;
  std::string what;
  Instant began, ended;
  bool provoked = false;  // shakedown injected a fault that accounts for it.
};

struct OperationsResult {
  std::vector<Incident> incidents;
};

}  // namespace shakedown
