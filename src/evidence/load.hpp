// One stretch of load, as observed.
#pragma once

#include <optional>
#include <vector>

#include "evidence/client_health.hpp"
#include "evidence/exchange.hpp"
#include "evidence/profile.hpp"
#include "plan/shape.hpp"

namespace shakedown {

// `context` and `cache` steps send synthetic prompts one at a time, and decide no requirement.
enum class Purpose { load, context, cache };
constexpr auto names_of(Purpose /*tag*/) {
  return std::to_array<std::string_view>({"load", "context", "cache"});
}

struct LoadStep {
  int streams = 1;
  bool confirms = false;  // A longer repeat on fresh requests, to bound the latencies.
  ClientHealth client;
  std::vector<Timing> timings;
  std::optional<Outage> death;  // If the server no longer generated afterwards.
};

}  // namespace shakedown
