// The closed-loop steps: the concurrency sweep, and longer repeats of its points.

#include "stages/performance/checks/capacity.hpp"
#include "stages/performance/run/order.hpp"

namespace shakedown::performance {
namespace {

// Timings stay in memory, and a limit that needs more is better left undecided.
constexpr int largest_step = 1000000;

std::vector<int> unbounded_concurrencies(const Plan& plan) {
  std::set<int> given(plan.workload.concurrency.begin(), plan.workload.concurrency.end());
  if (!given.empty()) return {given.begin(), given.end()};
  // Powers of two alone would hide faults in padded batch sizes.
  if (plan.quick) return {1, 3, 8, 24, 64, 170, 450, 1200};
  return {1, 2, 3, 5, 8, 13, 24, 41, 64, 101, 160, 256, 410, 650, 1030, 1650, 2600, 4100};
}

std::vector<int> concurrencies(const LoadTarget& target) {
  if (target.shared) return {1, shared_streams};
  std::vector<int> steps = unbounded_concurrencies(target.plan);
  if (!target.hosted) return steps;
  // With a cap on its rate, more streams than this would only wait for their turn.
  const int most =
      std::max(hosted_streams, static_cast<int>(std::min(1e6, 30 * target.rate_cap.value_or(0))));
  std::erase_if(steps, [&](int streams) { return streams > most; });
  return steps.empty() ? std::vector{most} : steps;
}

// How many of the latest steps gained under 10% over the best one before them.
int steps_without_gain(const std::vector<LoadPoint>& points) {
  double best = 0;
  int stale = 0;
  for (const LoadPoint& point : points) {
    const double rate = work_rate(point.measure);
    stale = rate > 1.1 * best ? 0 : stale + 1;
    if (stale == 0) best = rate;
  }
  return stale;
}

bool is_sweep_done(const Plan& plan, const std::vector<LoadPoint>& points) {
  const LoadPoint& last = points.back();
  if (last.client_bound() || !last.measure.requests_per_s) return true;
  // One more step tells a cliff from a collapse.
  if (points.size() >= 2 && steps_without_gain(points) == 1 &&
      fell_clearly(points[points.size() - 2].measure, last.measure))
    return false;
  if (last.errors.status == Status::fail) return true;
  // Values that the plan names run even where they gain nothing. The full sweep's steps are close
  // together, so it takes several to get well past the peak.
  return plan.workload.concurrency.empty() && steps_without_gain(points) >= (plan.quick ? 1 : 3);
}

// Adds spare requests, since the opening burst and one-token replies give no sample.
int padded_sample(int samples, int streams) {
  return std::max(samples + (samples / 20) + streams, 4 * streams);
}

// The requests that it takes for each stream to finish this many conversations.
int whole_sessions(const LoadTarget& target, int streams, double sessions) {
  return static_cast<int>(
      std::min<double>(std::ceil(streams * sessions * target.traffic.mean_turns), largest_step));
}

// A repeat for its throughput alone, or nothing if it would be no longer than the step was.
std::optional<StepSpec> longer_repeat(const SearchState& search, const LoadPoint& point,
                                      StepPurpose purpose) {
  const LoadMeasure& measure = point.measure;
  const double seconds =
      std::min(search.plan.quick ? search.budget / 15 : 240.0, search.seconds_left() / 6);
  const double affordable = measure.requests_per_s.value_or(0) * seconds;
  const int fewest = whole_sessions(search.target, measure.streams, 4);
  if (affordable < std::max(fewest, 2 * measure.requests)) return std::nullopt;
  // The margin on a rate shrinks with the root of its requests.
  const double aim = search.plan.quick ? 0.02 : 0.01;
  const double wanted =
      std::max(measure.streams / aim,
               measure.requests * std::max(4.0, std::pow(measure.rate_error / aim, 2)));
  return StepSpec{
      .shape = measure.shape,
      .purpose = purpose,
      .fewest = fewest,
      .most = std::max(fewest, static_cast<int>(std::min<double>(wanted, largest_step))),
      .usual_seconds = seconds,
      .longest_seconds = 2 * seconds};
}

}  // namespace

std::vector<StepSpec> planned_steps(const LoadTarget& target) {
  const Plan& plan = target.plan;
  const double usual =
      std::min(plan.quick ? 2.5 : 20, sweep_budget(plan, time_budget(target, 0)) / 10);
  const double rounds = plan.quick ? 2 : 3;
  std::vector<StepSpec> specs;
  for (const int streams : concurrencies(target)) {
    StepSpec spec{.shape = {.streams = streams}, .usual_seconds = usual};
    spec.fewest = std::max(plan.quick ? 4 : 8, whole_sessions(target, streams, rounds));
    spec.most = target.shared
                    ? std::min(spec.fewest, 16)
                    : std::max(plan.quick ? 32 : 64, whole_sessions(target, streams, 2 * rounds));
    spec.fewest = std::min(spec.fewest, spec.most);
    if (!target.shared) spec.warm_up = plan.workload.load.warm_up.value_or(0s);
    specs.push_back(spec);
  }
  return specs;
}

double sweep_budget(const Plan& plan, double whole_budget) {
  const bool alone = plan.workload.load.time_budget && plan.requirements.latencies.empty();
  return whole_budget * (alone ? 2 : 1) / 3;
}

std::optional<StepSpec> next_sweep_step(const SearchState& search) {
  const std::vector<LoadPoint>& points = search.points.closed;
  const std::vector<StepSpec> specs = planned_steps(search.target);
  const LoadStep& last = search.steps.back();
  if (last.purpose != StepPurpose::explore || !last.shape.closed() ||
      points.size() >= specs.size() || is_sweep_done(search.plan, points) ||
      is_rate_capped(search.target.rate_cap, points.back().measure))
    return std::nullopt;
  StepSpec spec = specs[points.size()];
  spec.longest_seconds = sweep_budget(search.plan, search.budget) - search.spent;
  const LoadMeasure& before = points.back().measure;
  // Steps that the plan names all run. They share the time that is left, or get three rounds.
  if (!search.plan.workload.concurrency.empty()) {
    spec.longest_seconds =
        std::max(spec.longest_seconds / static_cast<double>(specs.size() - points.size()),
                 3 * before.median_request_s.value_or(0));
    return spec;
  }
  // Throughput is expected to go on growing with the streams, though less than it last did.
  const double last_growth =
      points.size() < 2
          ? 2
          : work_rate(before) / std::max(work_rate(points[points.size() - 2].measure), 1e-9);
  const double growth =
      std::clamp(0.75 * last_growth, 1.0, static_cast<double>(spec.shape.streams) / before.streams);
  if (spec.fewest > growth * before.requests_per_s.value_or(0) * spec.longest_seconds)
    return std::nullopt;
  return spec;
}

std::optional<StepSpec> next_peak_repeat(const SearchState& search) {
  const LoadStep& last = search.steps.back();
  if (!searches_rate(search.plan) || search.target.hosted || last.purpose != StepPurpose::explore ||
      !last.shape.closed())
    return std::nullopt;
  const LoadPoint* peak = peak_point(search.points.closed);
  const std::optional<double> rate = modeled_rate(search.points.closed, search.plan.requirements);
  // Far below the peak, its exact height doesn't matter.
  if (peak == nullptr || rate < 0.5 * peak->measure.requests_per_s.value_or(0)) return std::nullopt;
  return longer_repeat(search, *peak, StepPurpose::peak);
}

std::optional<StepSpec> next_closed_confirmation(const SearchState& search,
                                                 const LoadPoint& point) {
  const Requirements& requirements = search.plan.requirements;
  if (point.measure.confirms() || point.clearly_fails() || point.client_bound() ||
      !point.errors.measured)
    return std::nullopt;
  if (point.meets_slos() && requirements.latencies.empty() && !requirements.errors) {
    return longer_repeat(search, point, StepPurpose::confirm);
  }
  const int streams = point.measure.streams;
  const std::vector<SloResult> slos = point.slo_results();
  const int needed = std::ranges::max(slos, {}, &SloResult::samples_needed).samples_needed;
  const double affordable = point.measure.requests_per_s.value_or(0) * search.seconds_left();
  const bool can_pass = needed <= largest_step && padded_sample(needed, streams) <= affordable;
  if (!can_pass && (point.promising() || affordable < 8 * streams)) return std::nullopt;
  // The fewest that can pass allow no slow request at all, and a few can't show a breach. Failures
  // without a limit are measured against 1%, which takes about 300 requests.
  const int wanted = std::max(
      {search.plan.quick ? 64 : 128, point.errors.status == Status::pass ? 0 : 300,
       std::min(largest_step, (search.plan.quick ? 1 : 3) * std::min(needed, largest_step))});
  return StepSpec{.shape = point.measure.shape,
                  .purpose = StepPurpose::confirm,
                  .fewest = padded_sample(can_pass ? needed : 0, streams),
                  .most = padded_sample(wanted, streams),
                  .usual_seconds = search.seconds_left() / 4,
                  .longest_seconds = search.seconds_left(),
                  .warm_up = search.plan.workload.load.warm_up.value_or(0s),
                  .gives_up = true};
}

}  // namespace shakedown::performance
