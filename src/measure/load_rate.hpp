// Throughput of a closed loop. A step starts with a burst into an idle server and ends with
// streams falling idle; a rate over its whole length would depend on how long it ran.
#pragma once

#include <optional>
#include <vector>

#include "evidence/evidence.hpp"

namespace shakedown {

// Per second, counting only requests that were served.
struct LoadRate {
  double requests = 0;
  std::optional<double> output_tokens;
};

// Nothing if no request was served.
std::optional<LoadRate> steady_rate(const LoadStep& step);

// The requests in the order of sending, without the opening burst if as many again follow it.
std::vector<const Timing*> after_ramp(const LoadStep& step);

}  // namespace shakedown
