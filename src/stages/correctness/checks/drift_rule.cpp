// When drift fails, and when it passes.
//
// A condition fails when it, or any slice of it, lies above the limit by a t test over prompts,
// with Holm's correction across them all. Passing is harder. The main conditions need enough
// prompts, and an upper bound below the limit that allows for one more bad token than was seen. The
// others are smoke tests, too costly to sample so far: they must rule out a stated multiple of the
// limit. In both kinds a slice that looks wrong blocks a pass until more answers settle it.

#include "measure/margin.hpp"
#include "stages/correctness/cases.hpp"
#include "stages/correctness/checks/drift.hpp"
#include "stages/correctness/measure/rounding.hpp"
#include "stats/distributions.hpp"

namespace shakedown::correctness {
namespace {

// In nats: what one stray token may add to a small slice without raising doubt.
constexpr double stray_margin = 1;

// A few prompts can agree by luck, or through one near tie that they share, and then the t test
// sees no error at all. So the margins must also be too many when counted as Poisson events.
double p_value(const Drift& drift, double limit) {
  const double by_prompts = chance_above(drift.low, limit);
  if (by_prompts == 1) return 1;
  return std::max(by_prompts, gamma_below(drift.low.sum, drift.squares, limit * drift.low.size));
}

// Every logprob shows a change of weights, and only a few tokens do, so KL decides far sooner. The
// tokens must be wrong too, or only the logprobs are. KL runs up to 1.25 times the drift, but a
// ceiling needs no such allowance, since the published figures that set it are KL.
double p_value_by_divergence(const Slice& slice, double limit, bool is_ceiling) {
  if (slice.drift.low.value() <= 1.25 * limit) return 1;
  return chance_of_divergence(collect(slice.answers, &AnswerMargins::answer),
                              (is_ceiling ? 1 : 1.25) * limit);
}

bool looks_wrong(const Slice& slice, const Plan& plan, double limit) {
  const RatioEstimate& drift = slice.drift.high;
  const Condition condition = slice.request.condition;
  if (drift.sum > (limit * drift.size) + stray_margin) {
    // There are no more task rows to ask, so one stray token must not hold up the verdict.
    return condition != Condition::task || chance_above(drift, limit) < 0.05;
  }
  // Built-in prose can carry the whole below the limit, whatever the user's rows do. So once these
  // show a fair part of the limit, they must rule out twice the limit by themselves.
  return slice.workload_rows && is_main(plan, condition) &&
         drift.sum > (limit / 2 * drift.size) + stray_margin &&
         upper_bound(drift, margin_clip, 0.1) > 2 * limit;
}

}  // namespace

void test_slices(std::vector<DriftTest>& tests, const Plan& plan, double limit,
                 std::optional<double> fails_above) {
  const double ceiling = fails_above.value_or(limit);
  std::vector<Slice*> all;
  std::vector<double> p_values;
  for (DriftTest& test : tests) {
    for (Slice& slice : test.slices) {
      all.push_back(&slice);
      const bool is_whole = &slice == test.slices.data();
      p_values.push_back(
          std::min(p_value(slice.drift, ceiling),
                   is_whole ? p_value_by_divergence(slice, ceiling, ceiling > limit) : 1));
    }
  }
  const std::vector<double> levels = holm_levels(p_values, fail_alpha);
  for (std::size_t i = 0; i < all.size(); ++i) {
    Slice& slice = *all[i];
    slice.alpha = levels[i];
    slice.fails = p_values[i] < levels[i];
    slice.suspicious = looks_wrong(slice, plan, limit);
  }
}

Interval interval_of(const Slice& slice) {
  return {slice.drift.low.value(),
          lower_bound(slice.drift.low, slice.fails || slice.suspicious ? slice.alpha : pass_alpha),
          upper_bound(slice.drift.high, margin_clip, pass_alpha)};
}

bool is_bounded(const CheckContext& context, const Slice& whole) {
  const Plan& plan = context.evidence.plan();
  const Condition condition = whole.request.condition;
  const double high = interval_of(whole).high;
  const double limit = context.threshold.limit;
  if (is_main(plan, condition))
    return high <= limit && whole.drift.high.clusters >= plan.requirements.correctness.prompts;
  // A user's images are all asked, unless fewer meet the limit itself.
  if (condition == Condition::images && high > limit &&
      whole.request.prompts <
          std::min(context.evidence.run.workload.image_rows, sample_budget(plan).workload_rows))
    return false;
  return high <= sample_budget(plan).smoke_test_factor * limit;
}

}  // namespace shakedown::correctness
