#include "judge/performance_rungs.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "stats/distributions.hpp"
#include "stats/quantile.hpp"

namespace shakedown {
namespace {

constexpr double load_pass_alpha = 0.05;
// Stricter, because one hiccup delays several requests and a ladder looks many times.
constexpr double load_fail_alpha = 0.001;
// Above this share of a core, the client's own delays are in the timings.
constexpr double busiest_client = 0.85;

Standing latency_standing(const LoadStep& step, const LatencyLimit& limit) {
  const std::vector<double> values = latencies(step, limit.latency);
  const double share = limit.percentile / 100.0;
  Standing standing{.limit = to_seconds(limit.limit),
                    .samples = static_cast<int>(values.size()),
                    .samples_needed = samples_to_bound(share, load_pass_alpha)};
  const auto to_pass = quantile_interval(values, share, load_pass_alpha);
  const auto to_fail = quantile_interval(values, share, load_fail_alpha);
  if (!to_pass || !to_fail) return standing;
  standing.figure = Interval{to_pass->value, to_fail->low, to_pass->high};
  standing.status = at_most(*standing.figure, standing.limit);
  return standing;
}

// `faults_seen`: some request of the ladder failed for another reason than a busy server. A few
// clean requests may then be luck.
Standing error_standing(int failed, int requests, std::optional<double> asked, bool faults_seen) {
  Standing standing{.limit = asked.value_or(usual_error_limit), .samples = requests};
  // No sample bounds a share by zero, so that limit takes a clean sample that bounds it by 1%.
  const bool bounded = asked && standing.limit > 0;
  if (asked) {
    const double bound = bounded ? std::max(standing.limit, 1e-8) : usual_error_limit;
    standing.samples_needed = std::max(1, samples_to_bound(1 - bound, load_pass_alpha));
  } else if (faults_seen) {
    standing.samples_needed = 100;
  }
  if (requests == 0) return standing;
  const Interval share{static_cast<double>(failed) / requests,
                       share_lower_bound(failed, requests, load_fail_alpha),
                       share_upper_bound(failed, requests, load_pass_alpha)};
  standing.figure = share;
  standing.status = at_most(share, standing.limit);
  if (!bounded && share.value <= standing.limit && requests >= standing.samples_needed)
    standing.status = Status::pass;
  return standing;
}

Standing errors_up_to(int streams, const std::vector<LoadStep>& steps,
                      std::optional<double> asked) {
  struct Tally {
    int failed = 0;
    int requests = 0;
  };
  Tally here;
  Tally pooled;
  bool faults_seen = false;
  for (const LoadStep& step : steps) {
    for (const Timing& timing : step.timings) {
      const int failed = timing.outcome.ok() ? 0 : 1;
      faults_seen = faults_seen || (failed > 0 && !timing.outcome.shed());
      if (step.streams <= streams) pooled = {pooled.failed + failed, pooled.requests + 1};
      if (step.streams == streams) here = {here.failed + failed, here.requests + 1};
    }
  }
  // Lighter steps may add to the failures, but must not dilute them.
  const Standing own = error_standing(here.failed, here.requests, asked, faults_seen);
  const Standing all = error_standing(pooled.failed, pooled.requests, asked, faults_seen);
  return pooled.failed > here.failed && own.promising() && !all.promising() ? all : own;
}

}  // namespace

bool Standing::promising() const {
  if (status != Status::inconclusive) return status == Status::pass;
  return figure && figure->value <= limit;
}

std::vector<Standing> Rung::standings() const {
  std::vector<Standing> all = latencies;
  all.push_back(errors);
  return all;
}

bool Rung::holds() const {
  const auto passes = [](const Standing& each) { return each.status == Status::pass; };
  return !died && !client_bound && std::ranges::all_of(standings(), passes);
}

bool Rung::promising() const {
  if (died || client_bound || !measure.requests_per_s) return false;
  // A confirmation that had the requests to pass, and did not, has had its chance.
  return std::ranges::all_of(standings(), [&](const Standing& each) {
    return each.status == Status::pass ||
           (each.promising() && (!measure.confirms || each.samples < each.samples_needed));
  });
}

bool Rung::broken() const {
  return died || std::ranges::count(standings(), Status::fail, &Standing::status) > 0;
}

std::vector<Rung> rungs_of(const std::vector<LoadStep>& steps, const Requirements& requirements) {
  std::map<int, std::size_t> latest;
  for (std::size_t place = 0; place < steps.size(); ++place) latest[steps[place].streams] = place;
  std::vector<Rung> rungs;
  for (const auto& [streams, place] : latest) {
    const LoadStep& step = steps[place];
    Rung rung{.measure = measure_load(step),
              .step = place,
              .errors = errors_up_to(streams, steps, requirements.errors),
              .died = step.death.has_value(),
              .client_bound = step.client.cpu > busiest_client};
    for (const LatencyLimit& limit : requirements.latencies)
      rung.latencies.push_back(latency_standing(step, limit));
    rungs.push_back(std::move(rung));
  }
  return rungs;
}

const Rung* best_rung(const std::vector<Rung>& rungs) {
  std::vector<const Rung*> open;
  for (const Rung& rung : rungs) {
    if (rung.promising()) {
      open.push_back(&rung);
    } else if (rung.measure.confirms) {
      break;  // What failed its confirmation is no likelier to hold under more load.
    }
  }
  // A confirmed rung is kept: choosing again by its fresh figures would bias them upward.
  const auto confirmed = [](const Rung* rung) { return rung->measure.confirms; };
  const auto holding = [](const Rung* rung) { return rung->holds(); };
  if (std::ranges::any_of(open, confirmed)) std::erase_if(open, std::not_fn(confirmed));
  if (std::ranges::any_of(open, confirmed) && std::ranges::any_of(open, holding))
    std::erase_if(open, std::not_fn(holding));
  double most = 0;
  for (const Rung* rung : open) most = std::max(most, work_rate(rung->measure));
  const auto best = std::ranges::find_if(
      open, [&](const Rung* rung) { return work_rate(rung->measure) >= 0.95 * most; });
  return best == open.end() ? nullptr : *best;
}

std::set<int> refused_rows(const std::vector<LoadStep>& steps) {
  std::set<int> refused;
  std::set<int> served;
  for (const LoadStep& step : steps) {
    for (const Timing& timing : step.timings) {
      if (timing.outcome.refused()) refused.insert(timing.row);
      if (timing.outcome.ok()) served.insert(timing.row);
    }
  }
  std::erase_if(refused, [&](int row) { return served.contains(row); });
  return refused;
}

std::vector<LoadStep> without_excused(const std::vector<LoadStep>& steps,
                                      const std::set<int>& rows) {
  std::vector<LoadStep> kept;
  kept.reserve(steps.size());
  for (const LoadStep& step : steps) kept.push_back(without_excused(step, rows));
  return kept;
}

bool fell_clearly(const LoadMeasure& earlier, const LoadMeasure& later) {
  constexpr double fall = 0.7;
  if (!earlier.median_request_s || !later.median_request_s) return false;
  if (earlier.requests < 4 || later.requests < 2 * later.streams || later.failed > 0) return false;
  // One stall moves the mean but not the median.
  const double typical_before = earlier.streams / *earlier.median_request_s;
  const double typical_after = later.streams / *later.median_request_s;
  return work_rate(later) < fall * work_rate(earlier) && typical_after < fall * typical_before;
}

}  // namespace shakedown
