// Holds each concurrency of a ladder against the requirements, and picks the one to rely on. The
// stage asks these functions what to send next, and the judge asks them what it all showed.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "judge/finding.hpp"
#include "measure/load.hpp"

namespace shakedown {

// Without `requirements.errors`, this share of failures is what clear evidence must exceed.
constexpr double usual_error_limit = 0.01;

// One requirement at one concurrency.
struct Standing {
  Status status = Status::inconclusive;
  std::optional<Interval> figure;
  double limit = 0;
  int samples = 0;
  int samples_needed = 1;  // The fewest that could pass.

  // Whether it passes, or looks as if it would with more requests.
  [[nodiscard]] bool promising() const;
};

struct Rung {
  LoadMeasure measure;              // Of the confirming step if there is one, else of the ladder's.
  std::size_t step = 0;             // Which step that is.
  std::vector<Standing> latencies;  // In the order of the plan's limits.
  Standing errors;                  // Over all steps up to this concurrency.
  bool died = false;
  bool client_bound = false;

  [[nodiscard]] std::vector<Standing> standings() const;
  [[nodiscard]] bool holds() const;
  [[nodiscard]] bool promising() const;
  [[nodiscard]] bool broken() const;
};

// In ascending concurrency. `steps` are without their excused failures.
std::vector<Rung> rungs_of(const std::vector<LoadStep>& steps, const Requirements& requirements);

// The promising rung with the most throughput, or null. More streams for the same throughput only
// queue, so a near tie goes to the fewest.
const Rung* best_rung(const std::vector<Rung>& rungs);

// Rows that the server refused and never served. They may be the workload's fault.
std::set<int> refused_rows(const std::vector<LoadStep>& steps);

std::vector<LoadStep> without_excused(const std::vector<LoadStep>& steps,
                                      const std::set<int>& rows);

// Whether throughput is lower at `later` by more than noise or one stall could make it.
bool fell_clearly(const LoadMeasure& earlier, const LoadMeasure& later);

}  // namespace shakedown
