// The search for the highest rate of arrivals that keeps the limits.
//
// A queue makes neighboring latencies alike, so a short step that looks good often only was lucky.
// Short probes therefore just find the neighborhood, starting from a model of the ladder. The rate
// that counts is confirmed a little below them, on a fresh and longer schedule, stepping down until
// it holds. No step goes nearer to the peak than its length can show.
#include <algorithm>
#include <cmath>
#include <utility>

#include "run/performance_order.hpp"
#include "workload/schedule.hpp"

namespace shakedown {
namespace {

constexpr double confirming_margin = 0.98;
constexpr int most_sessions = 1000000;

// The plan's shape at a rate, sized from what the ladder showed.
struct Planner {
  const Search& search;
  double session_seconds = 0;
  double served_share = 1;  // Rows that the server always refuses take their part of a schedule.

  [[nodiscard]] double turns() const { return search.subject.traffic.mean_turns; }
  [[nodiscard]] double warm_up() const {
    const auto& stated = search.plan.workload.load.warm_up;
    return stated ? to_seconds(*stated) : 2 * session_seconds;
  }
  [[nodiscard]] double seconds(double rate, int sessions) const {
    return (sessions * turns() / rate) + session_seconds;
  }
  // The fewest that leave these samples, and twice the warm-up's time, after the warm-up.
  [[nodiscard]] int sessions_for(double rate, int samples) const {
    const double warming = rate * warm_up();
    const double requests =
        warming + std::max((1.05 * samples / served_share) + (2 * std::sqrt(warming)), 2 * warming);
    return static_cast<int>(std::min(std::ceil(requests / turns()), 1e9));
  }
  [[nodiscard]] int sessions_in(double rate, double time) const {
    return static_cast<int>(std::clamp(rate * (time - session_seconds) / turns(), 0.0, 1e9));
  }
  [[nodiscard]] StepOrder order(double rate, int sessions, Purpose purpose) const {
    const LoadSettings& load = search.plan.workload.load;
    const Arrivals usual = search.subject.traffic.timed ? Arrivals::trace : Arrivals::poisson;
    return {.shape = {load.arrivals.value_or(usual), 0, rate, load.burstiness},
            .purpose = purpose,
            .most = std::min(sessions, most_sessions),
            .longest_seconds = search.seconds_left(),
            .warm_up = from_seconds(warm_up()),
            .gives_up = true};
  }
};

Planner planner_of(const Search& search) {
  const std::vector<Rung>& closed = search.rungs.closed;
  const Rung* peak = peak_rung(closed);
  const Rung* best = best_rung(closed);
  // The first rung that is about as fast as the best: later ones add only time in a queue.
  const Rung& like = best != nullptr ? *best : closed.front();
  const TrafficFacts& traffic = search.subject.traffic;
  Planner planner{search, (traffic.mean_turns * like.measure.median_request_s.value_or(0)) +
                              to_seconds(traffic.mean_pauses)};
  if (peak != nullptr)
    planner.served_share =
        peak->measure.requests / static_cast<double>(search.steps[peak->step].timings.size());
  return planner;
}

std::optional<StepOrder> confirmation_at(const Planner& planner, double rate) {
  const Search& search = planner.search;
  const int needed = std::min(samples_needed(search.plan.requirements), most_sessions);
  const int fewest = planner.sessions_for(rate, needed);
  if (fewest > most_sessions || planner.seconds(rate, fewest) > search.seconds_left())
    return std::nullopt;
  // Half of the time is kept for stepping down.
  const int wanted = std::max({confirming_sessions(search.plan), 4 * fewest,
                               planner.sessions_in(rate, search.plan.quick ? 4 : 60)});
  const int sessions =
      in_whole_blocks(std::min(wanted, planner.sessions_in(rate, search.seconds_left() / 2)));
  return planner.order(rate, std::max(fewest, sessions), Purpose::confirm);
}

// The highest rate whose long-run queue a confirmation could show, or that the model vouches for.
double ceiling_of(const Planner& planner, double modeled) {
  const LoadMeasure& peak = peak_rung(planner.search.rungs.closed)->measure;
  const double top = peak.requests_per_s.value_or(0) / (1 + peak.rate_error) / planner.served_share;
  const std::optional<StepOrder> longest = confirmation_at(planner, top);
  const double shown = highest_load_shown(longest ? longest->most : 0);
  return std::min(0.98 * top, std::max(modeled, shown * top));
}

// The probes so far: the fastest that looked good, and the slowest above it that did not.
struct Bracket {
  double good = 0;
  double bad = std::numeric_limits<double>::infinity();
  int moves = 0;
};

Bracket bracket_of(const std::vector<Rung>& scheduled) {
  Bracket bracket;
  for (const Rung& rung : scheduled) {
    if (rung.measure.confirms()) continue;
    ++bracket.moves;
    const double rate = rung.measure.shape.rate;
    if (rung.promising()) bracket = {.good = rate, .moves = bracket.moves};
    if (!rung.promising()) bracket.bad = std::min(bracket.bad, rate);
  }
  return bracket;
}

// Nothing once the bracket is narrow.
std::optional<double> next_probe_rate(const Bracket& bracket, double modeled, double ceiling) {
  if (bracket.moves == 0) return std::min(1.05 * modeled, ceiling);
  const double stride = 1 + (0.06 * std::pow(2, bracket.moves - 1));
  if (bracket.good == 0) return bracket.bad / stride;
  if (std::min(bracket.bad, ceiling) < 1.03 * bracket.good) return std::nullopt;
  return std::isinf(bracket.bad) ? std::min(bracket.good * stride, ceiling)
                                 : std::sqrt(bracket.good * bracket.bad);
}

std::optional<StepOrder> next_probe(const Planner& planner, double modeled, double ceiling) {
  const Search& search = planner.search;
  const Bracket bracket = bracket_of(search.rungs.scheduled);
  const std::optional<double> rate = next_probe_rate(bracket, modeled, ceiling);
  if (!rate || bracket.moves >= most_probes) return std::nullopt;
  const int fewest = planner.sessions_for(*rate, 90);
  // A probe never takes the time that a confirmation would need.
  const double confirming =
      planner.seconds(*rate, planner.sessions_for(*rate, samples_needed(search.plan.requirements)));
  const double time = std::min(search.seconds_left() / 7, search.seconds_left() - (2 * confirming));
  const int affordable = planner.sessions_in(*rate, time);
  if (affordable < fewest) return std::nullopt;
  const int sessions = in_whole_blocks(std::min(confirming_sessions(search.plan) / 4, affordable));
  return planner.order(*rate, std::max(fewest, sessions), Purpose::explore);
}

// Where no rate can be confirmed, one short step still gives a measured figure.
std::optional<StepOrder> last_resort(const Planner& planner, double rate) {
  const Search& search = planner.search;
  const Rung* closed = best_rung(search.rungs.closed);
  if (!search.rungs.scheduled.empty() || next_closed_confirmation(search, *closed))
    return std::nullopt;
  const int sessions = std::min(100, planner.sessions_in(rate, search.seconds_left() / 3));
  if (sessions < planner.sessions_for(rate, 20)) return std::nullopt;
  return planner.order(rate, sessions, Purpose::explore);
}

const Rung* lowest_confirmation(const Search& search) {
  const auto found = std::ranges::find_if(search.rungs.scheduled,
                                          [](const Rung& rung) { return rung.measure.confirms(); });
  return found == search.rungs.scheduled.end() ? nullptr : &*found;
}

bool is_settled(const Search& search) {
  const Rung* tried = lowest_confirmation(search);
  return !searches_rate(search.plan) ||
         search.count(Purpose::confirm, false) >= most_confirmations ||
         (tried != nullptr && tried->promising());
}

std::vector<double> named_rates(const Search& search) {
  const LoadSettings& load = search.plan.workload.load;
  const Rung* peak = peak_rung(search.rungs.closed);
  const bool only_shape = load.arrivals && load.arrivals != Arrivals::closed &&
                          load.rates.empty() && !searches_rate(search.plan);
  if (!only_shape || peak == nullptr) return load.rates;
  // With no limit to search for, the shape is shown at a light and a heavy load.
  const double top = peak->measure.requests_per_s.value_or(0);
  return {0.5 * top, 0.85 * top};
}

// The fastest named step that looked good, and is below any that failed its confirmation.
std::optional<StepOrder> confirm_named(const Planner& planner) {
  const Search& search = planner.search;
  const Rung* tried = lowest_confirmation(search);
  const Rung* best = nullptr;
  for (const Rung& rung : search.rungs.scheduled) {
    if (rung.promising() &&
        (tried == nullptr || rung.measure.shape.rate < tried->measure.shape.rate))
      best = &rung;
  }
  return best == nullptr ? std::nullopt : confirmation_at(planner, best->measure.shape.rate);
}

}  // namespace

int confirming_sessions(const Plan& plan) { return plan.quick ? 3200 : 12800; }

std::optional<StepOrder> next_named_rate(const Search& search) {
  const std::vector<double>& speeds = search.plan.workload.load.speeds;
  const std::vector<double> values = speeds.empty() ? named_rates(search) : speeds;
  const int done = search.count(Purpose::explore, false);
  if (done >= std::ssize(values) || search.count(Purpose::confirm, false) > 0 ||
      search.seconds_left() <= 0)
    return std::nullopt;
  const Planner planner = planner_of(search);
  // The sessions depend on the plan alone, so that every platform gets the same ones.
  const double seconds =
      std::min(search.plan.quick ? 10.0 : 60.0,
               time_budget(search.subject, 0) / 4 / static_cast<double>(values.size()));
  StepOrder order = planner.order(
      values[done],
      std::max(20, static_cast<int>(std::min(values[done] * seconds / planner.turns(), 1e9))),
      Purpose::explore);
  order.gives_up = false;
  order.longest_seconds =
      search.seconds_left() /
      static_cast<double>(std::ssize(values) - done + (searches_rate(search.plan) ? 1 : 0));
  if (!search.plan.workload.load.warm_up)
    order.warm_up = std::min(order.warm_up, from_seconds(seconds / 4));
  if (speeds.empty()) return order;
  order.shape.speed = std::exchange(order.shape.rate, 0);
  order.most =
      static_cast<int>(std::min<std::int64_t>(search.subject.traffic.sessions, most_sessions));
  order.warm_up = search.plan.workload.load.warm_up.value_or(0s);
  return order;
}

std::optional<StepOrder> next_searched_rate(const Search& search) {
  const std::optional<double> model = modeled_rate(search.rungs.closed, search.plan.requirements);
  if (is_settled(search) || !model) return std::nullopt;
  const Planner planner = planner_of(search);
  const LoadSettings& load = search.plan.workload.load;
  if (!load.rates.empty() || !load.speeds.empty()) return confirm_named(planner);
  if (const Rung* tried = lowest_confirmation(search)) {
    const double drop =
        0.025 * std::pow(2, search.count(Purpose::confirm, false)) * (tried->broken() ? 2 : 1);
    return confirmation_at(planner, tried->measure.shape.rate * (1 - drop));
  }
  const double modeled = *model / planner.served_share;
  const double ceiling = ceiling_of(planner, modeled);
  if (auto probe = next_probe(planner, modeled, ceiling)) return probe;
  const Bracket bracket = bracket_of(search.rungs.scheduled);
  const double looks_good = bracket.good > 0 ? bracket.good : std::min(modeled, 0.8 * bracket.bad);
  const double rate =
      std::min(looks_good * (std::isinf(bracket.bad) ? 1 : confirming_margin), ceiling);
  if (auto confirmation = confirmation_at(planner, rate)) return confirmation;
  return last_resort(planner, rate);
}

}  // namespace shakedown
