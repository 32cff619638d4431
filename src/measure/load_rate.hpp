// Throughput in a step's steady part. A step starts on an idle server and ends with streams falling
// idle; a rate over its whole length would depend on how long it ran.
#pragma once

#include <optional>

#include "measure/load_sample.hpp"

namespace shakedown {

struct TimeWindow {
  Instant begin, end;

  [[nodiscard]] double seconds() const { return to_seconds(end - begin); }
};

// Per second, counting only requests that were served.
struct LoadRate {
  std::optional<double> requests;
  std::optional<double> output_tokens;
  double error = 0;   // A one-sided 95% margin, as a share of the rate.
  double spread = 0;  // Of the work in one request, as a share of its mean.
  double in_flight = 0;
  // Under a schedule.
  std::optional<double> offered;
  bool queue_grows = false;
};

LoadRate steady_rate(const LoadSample& sample);

// The time in which the load was whole; all of the step if it is too short to have such a part.
TimeWindow steady_window(const LoadStep& step);
// A reply's tokens are taken to be spread evenly from its first chunk to its last.
double output_tokens_within(const LoadStep& step, TimeWindow window);

}  // namespace shakedown
