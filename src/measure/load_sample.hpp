// The requests of a step that count, and their latencies.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "evidence/load.hpp"
#include "stats/interval.hpp"

namespace shakedown {

// It points into the step, so that a million requests are never copied.
struct LoadSample {
  const LoadStep* step = nullptr;
  std::vector<const Timing*> timings;  // In the order of starting.
  std::size_t ramp = 0;                // So many at the front met a server that was not yet busy.

  [[nodiscard]] bool scheduled() const { return !step->shape.closed(); }
  [[nodiscard]] Instant start_of(const Timing& timing) const {
    return scheduled() ? timing.due : timing.sent;
  }
  [[nodiscard]] std::span<const Timing* const> steady() const {
    return std::span(timings).subspan(ramp);
  }
};

// Without the failures on these rows, and without those of shakedown's own host.
LoadSample sample_of(const LoadStep& step, const std::set<int>& excused_rows = {});

LoadSample tenants_part(const LoadSample& sample, int tenant);

// In seconds, with an infinity for each failure.
struct Latencies {
  std::vector<double> in_order;
  std::vector<double> sorted;

  // Each bound is wrong with a chance of about `alpha`.
  [[nodiscard]] std::optional<Interval> percentile(int percent, double alpha) const;
};

Latencies sorted_latencies(std::vector<double> in_order);

// Empty if the server's replies can't show this latency: it doesn't stream, or for TPOT doesn't
// count tokens.
Latencies latencies(const LoadSample& sample, Latency latency);

}  // namespace shakedown
