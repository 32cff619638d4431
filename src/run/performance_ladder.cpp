#include "run/performance_ladder.hpp"

#include <algorithm>
#include <limits>

#include "judge/performance_rungs.hpp"

namespace shakedown {
namespace {

// Timings stay in memory, and a limit that needs more is better left undecided.
constexpr int largest_step = 1000000;

std::vector<int> concurrencies(const Plan& plan, bool shared) {
  if (shared) return {1, shared_streams};
  // Powers of two alone would hide faults in padded batch sizes.
  std::set<int> given(plan.workload.concurrency.begin(), plan.workload.concurrency.end());
  if (!given.empty()) return {given.begin(), given.end()};
  if (plan.quick) return {1, 3, 8, 24, 64};
  return {1, 2, 3, 5, 8, 13, 24, 41, 64, 101, 160, 256};
}

double seconds_spent(const std::vector<LoadStep>& steps, bool confirming) {
  double seconds = 0;
  for (const LoadStep& step : steps) seconds += step.confirms == confirming ? seconds_of(step) : 0;
  return seconds;
}

// The last steps that brought no real gain over the best one before them.
int stale_steps(const std::vector<Rung>& rungs) {
  double best = 0;
  int stale = 0;
  for (const Rung& rung : rungs) {
    const double rate = work_rate(rung.measure);
    stale = rate > 1.1 * best ? 0 : stale + 1;
    if (stale == 0) best = rate;
  }
  return stale;
}

bool has_seen_enough(const Plan& plan, const std::vector<Rung>& rungs) {
  const Rung& last = rungs.back();
  if (last.client_bound || !last.measure.requests_per_s) return true;
  // One more step tells a cliff from a collapse.
  if (rungs.size() >= 2 && stale_steps(rungs) == 1 &&
      fell_clearly(rungs[rungs.size() - 2].measure, last.measure)) {
    return false;
  }
  if (last.broken()) return true;
  // Values that the plan names are wanted even where they gain nothing. The full ladder's steps
  // are close together, so one flat step there may be noise.
  return plan.workload.concurrency.empty() && stale_steps(rungs) >= (plan.quick ? 1 : 2);
}

std::optional<StepOrder> next_climb(const Plan& plan, bool shared, const std::vector<Rung>& rungs,
                                    double seconds_left) {
  const std::vector<StepOrder> orders = planned_steps(plan, shared);
  if (rungs.size() >= orders.size() || has_seen_enough(plan, rungs)) return std::nullopt;
  StepOrder order = orders[rungs.size()];
  // Throughput may still grow, so a step is begun that would take somewhat too long without that.
  const double rate = rungs.back().measure.requests_per_s.value_or(0);
  if (order.fewest > 1.25 * rate * seconds_left) return std::nullopt;
  order.longest_seconds = seconds_left;
  return order;
}

int samples_wanted(const Plan& plan, const Rung& rung) {
  int needed = 0;
  for (const Standing& standing : rung.standings())
    needed = std::max(needed, std::min(standing.samples_needed, largest_step));
  // The fewest that can pass allow no slow request at all, and a few can't show a breach.
  return std::max(plan.quick ? 64 : 128, plan.quick ? needed : std::min(3 * needed, largest_step));
}

std::optional<StepOrder> next_confirmation(const Plan& plan, const std::vector<Rung>& rungs,
                                           double seconds_left) {
  const Rung* best = best_rung(rungs);
  // Where nothing looks good, more requests at the lightest load may settle it either way.
  const Rung& rung = best != nullptr ? *best : rungs.front();
  const std::vector<Standing> standings = rung.standings();
  const bool measurable = std::ranges::all_of(
      standings, [](const Standing& standing) { return standing.figure.has_value(); });
  if (rung.measure.confirms || rung.broken() || rung.client_bound || !measurable)
    return std::nullopt;
  if (rung.holds() && confirming_requests(plan) == 0) return std::nullopt;

  const int streams = rung.measure.streams;
  const int needed = std::ranges::max(standings, {}, &Standing::samples_needed).samples_needed;
  const double affordable = rung.measure.requests_per_s.value_or(0) * seconds_left;
  const bool can_pass = needed <= largest_step && padded_sample(needed, streams) <= affordable;
  if (!can_pass && (best != nullptr || affordable < 8 * streams)) return std::nullopt;
  // Failures without a limit are measured against 1%, which takes about 300 requests.
  const int wanted =
      std::max(samples_wanted(plan, rung), rung.errors.status == Status::pass ? 0 : 300);
  return StepOrder{.streams = streams,
                   .confirms = true,
                   .fewest = padded_sample(can_pass ? needed : 0, streams),
                   .most = padded_sample(wanted, streams),
                   .usual_seconds = seconds_left / 4,
                   .longest_seconds = seconds_left};
}

}  // namespace

std::vector<StepOrder> planned_steps(const Plan& plan, bool shared) {
  std::vector<StepOrder> orders;
  for (const int streams : concurrencies(plan, shared)) {
    StepOrder order{.streams = streams,
                    .fewest = plan.quick ? std::max(4, 2 * streams) : std::max(8, 3 * streams),
                    .most = plan.quick ? std::max(32, 4 * streams) : std::max(64, 6 * streams),
                    .usual_seconds = plan.quick ? 2.5 : 20,
                    .longest_seconds = std::numeric_limits<double>::infinity()};
    if (shared) order.most = order.fewest;
    orders.push_back(order);
  }
  return orders;
}

int confirming_requests(const Plan& plan) {
  const Requirements& asked = plan.requirements;
  if (asked.latencies.empty() && !asked.errors) return 0;
  return samples_wanted(plan, rungs_of({LoadStep{}}, asked).front());
}

int padded_sample(int samples, int streams) {
  return std::max(samples + (samples / 20) + streams, 4 * streams);
}

double climb_budget(const Plan& plan, double request_seconds) {
  // Long answers need more time for the same few rounds, but only up to a point.
  return plan.quick ? std::clamp(16 * request_seconds, 30.0, 300.0)
                    : std::clamp(80 * request_seconds, 600.0, 3600.0);
}

std::optional<StepOrder> next_step(const Plan& plan, bool shared,
                                   const std::vector<LoadStep>& steps) {
  if (steps.empty()) {
    StepOrder first = planned_steps(plan, shared).front();
    first.longest_seconds = climb_budget(plan, 0);
    return first;
  }
  if (std::ranges::any_of(steps, [](const LoadStep& step) { return step.death.has_value(); }))
    return std::nullopt;
  // Whether refused rows are the workload's fault is settled later, by the reference.
  const std::vector<Rung> rungs =
      rungs_of(without_excused(steps, refused_rows(steps)), plan.requirements);
  const double budget = climb_budget(plan, rungs.front().measure.median_request_s.value_or(0));
  const auto confirmations = std::ranges::count(steps, true, &LoadStep::confirms);
  if (confirmations == 0) {
    if (auto order = next_climb(plan, shared, rungs, budget - seconds_spent(steps, false)))
      return order;
  }
  if (shared || confirmations >= most_confirmations) return std::nullopt;
  return next_confirmation(plan, rungs, (2 * budget) - seconds_spent(steps, true));
}

}  // namespace shakedown
