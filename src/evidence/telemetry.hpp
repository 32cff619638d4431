// What a platform's devices, engine and logs said while it was under test.
#pragma once

#include <string>

#include "base/time.hpp"

namespace shakedown {

// One look at one source.
struct TelemetrySample {
  std::string source;
  Instant at;
};

// A line of a log that is worth keeping.
struct LogEvent {
  std::string line;
  Instant at;
};

}  // namespace shakedown
