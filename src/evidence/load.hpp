// One stretch of load, as observed.
#pragma once

#include <optional>
#include <vector>

#include "evidence/client_health.hpp"
#include "evidence/exchange.hpp"
#include "evidence/profile.hpp"
#include "plan/shape.hpp"

namespace shakedown {

enum class Purpose {
  explore,  // A step of the ladder, or of the search for a rate.
  peak,     // The ladder's fastest step again, for long enough to know its rate.
  confirm,  // A longer repeat on fresh requests, to bound the latencies.
  // These send synthetic prompts one at a time, and decide no requirement.
  context,
  cache  // Each prompt as turn 0, then some of them again as turn 1.
};
constexpr auto names_of(Purpose /*tag*/) {
  return std::to_array<std::string_view>({"explore", "peak", "confirm", "context", "cache"});
}

struct LoadStep {
  Shape shape;
  Purpose purpose = Purpose::explore;
  Duration warm_up{};      // Requests that start within it count only if they fail.
  bool cut_short = false;  // It stopped sending, since it could no longer keep the limits.
  bool repeats = false;    // It replaces the step before, which the client's host disturbed.
  ClientHealth client;
  std::vector<Timing> timings;
  std::optional<Outage> death;       // If the server no longer generated afterwards.
  std::int64_t unsent_sessions = 0;  // Of a trace that was to be replayed whole.
};

// Whether the step sent the user's workload.
constexpr bool carries_workload(Purpose purpose) { return purpose <= Purpose::confirm; }

}  // namespace shakedown
