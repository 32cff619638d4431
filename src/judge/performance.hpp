// The parts of judge_performance.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "judge/performance_rungs.hpp"
#include "judge/result.hpp"

namespace shakedown {

struct Ladder {
  const Plan& plan;
  const Platform& platform;
  bool shared = false;
  std::vector<LoadStep> steps;  // Without their excused failures.
  std::vector<Rung> rungs;
};

// One for each latency limit, then `errors`.
std::vector<Finding> load_findings(const Ladder& ladder);

// Capacity, and the latencies there and alone.
void add_load_figures(const Ladder& ladder, PlatformResult& result);

// Cliffs, failures past the capacity, and what limited the measurement.
void add_load_notes(const Ladder& ladder, PlatformResult& result);
void note_unequal_work(const PlatformEvidence& own, const PlatformEvidence& reference,
                       PlatformResult& result);

// `caveat` is what the capacity's own figure says of itself, or empty.
void add_cost_figures(const Plan& plan, const Platform& platform, const LoadMeasure& capacity,
                      const std::string& caveat, PlatformResult& result);

// The most frequent way in which requests failed, at these concurrencies or any between.
std::string commonest_failure(const std::vector<LoadStep>& steps, int fewest, int most);

}  // namespace shakedown
