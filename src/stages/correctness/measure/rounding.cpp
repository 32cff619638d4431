#include "stages/correctness/measure/rounding.hpp"

#include "stats/distributions.hpp"

namespace shakedown::correctness {
namespace {

constexpr double rounding_clip = 1;
constexpr int fewest_prompts = 8;

// Twice the noise flips twice as many tokens, each by twice the margin. The factor is the
// simulator's; docs/simulator.md has the table.
double drift_at(double flip_share) { return 3.7 * flip_share * flip_share; }

Interval by_flips(const Drift& drift, double alpha) {
  const int size = std::max(drift.flips, static_cast<int>(drift.high.size));
  return {drift_at(1.0 * drift.flips / size), drift_at(share_lower_bound(drift.flips, size, alpha)),
          drift_at(share_upper_bound(drift.flips, size, alpha))};
}

}  // namespace

Rounding rounding_of(const Answers& answers, double alpha) {
  const Drift drift = drift_of(answers, {.clip = rounding_clip});
  Rounding rounding{
      .margins = {0, 0, HUGE_VAL}, .prompts = drift.low.clusters, .tokens = drift.tokens};
  if (drift.high.size < 1) return rounding;
  rounding.flip_share = 1.0 * drift.flips / drift.tokens;
  const bool by_text =
      2 * std::ranges::count_if(answers,
                                [](const Answer* answer) {
                                  return answer->score &&
                                         answer->score->level == Level::text_agreement;
                                }) >
      rounding.prompts;
  rounding.margins = by_text ? by_flips(drift, alpha)
                             : Interval{drift.low.value(), lower_bound(drift.low, alpha),
                                        upper_bound(drift.high, rounding_clip, alpha)};
  const RatioEstimate divergence = ratio_of(undiluted_divergences(answers));
  if (divergence.clusters >= fewest_prompts)
    rounding.divergence = {divergence.value(), lower_bound(divergence, alpha),
                           upper_bound(divergence, rounding_clip / 4, alpha)};
  return rounding;
}

double chance_of_divergence(const Answers& answers, double limit) {
  std::vector<Cluster> logarithms;
  // Every token counts here. In a tool call, the KL of dozens would fall on one close choice.
  for (const Answer* answer : answers) {
    if (const RatioEstimate each = divergence_of({answer}); each.clusters > 0)
      logarithms.push_back({std::log(std::max(each.value(), limit / 100) / limit), 1});
  }
  return std::ssize(logarithms) < fewest_prompts ? 1 : chance_above(ratio_of(logarithms), 0);
}

}  // namespace shakedown::correctness
