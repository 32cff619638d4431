// What the operations stage did to a platform, and what followed.
#pragma once

#include <string>
#include <vector>

#include "evidence/exchange.hpp"

namespace shakedown {

struct Drill {
  std::string name;
  Instant began, injected, ended;  // Before `injected` the platform was undisturbed.
  std::vector<Timing> timings;     // Of every exchange in the drill's unit of work.
};

// A command that undoes a fault. It is recorded before the fault, and again once it has run.
struct Repair {
  std::string command;
};

}  // namespace shakedown
