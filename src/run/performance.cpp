// The performance stage: a closed loop at rising concurrency.
#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "io/clock.hpp"
#include "io/progress.hpp"
#include "judge/performance_rungs.hpp"
#include "run/launch.hpp"
#include "run/performance_ladder.hpp"
#include "run/performance_requests.hpp"
#include "run/stages.hpp"
#include "run/work.hpp"

namespace shakedown {
namespace {

constexpr int warm_up_requests = 2;
constexpr std::size_t most_row_controls = 200;

struct StepCount {
  int sent = 0;
  int ended = 0;
  int refused = 0;
  int failed = 0;
  bool breached = false;
};

// A refused row may turn out to be the workload's fault, so another request takes its place.
int counted_requests(const StepCount& count) {
  return count.sent - std::min(count.refused, count.sent * 3 / 4);
}

bool wants_more(const StepOrder& order, const StepCount& count, double seconds) {
  if (count.sent < order.streams) return true;
  const bool mass_failure = count.failed >= 16 && 2 * count.failed > count.ended;
  if (mass_failure || count.breached || seconds >= order.longest_seconds) return false;
  return counted_requests(count) < (seconds < order.usual_seconds ? order.most : order.fewest);
}

double share_done(const StepOrder& order, const StepCount& count, double seconds) {
  const double ended = count.ended;
  const double of_usual = std::max(ended / order.most, seconds / order.usual_seconds);
  return std::min(ended / order.fewest, of_usual);
}

bool is_breached(std::vector<LoadStep> steps, const LoadStep& step,
                 const Requirements& requirements) {
  steps.push_back(step);
  return std::ranges::any_of(
      rungs_of(without_excused(steps, refused_rows(steps)), requirements),
      [&](const Rung& rung) { return rung.measure.streams == step.streams && rung.broken(); });
}

LoadStep send_step(const Journal& journal, const Server& server, const StepOrder& order,
                   const Work& work, const std::string& key) {
  Progress progress(
      fmt::format("{}: {} {}", server.platform.name, order.confirms ? "confirming" : "load at",
                  counted(order.streams, "stream")),
      1);
  // The ladder's steps share an order of rows, so that they differ only in concurrency.
  LoadRequests requests(journal, server, key, order.confirms ? key : "ladder");
  LoadStep step{.streams = order.streams, .confirms = order.confirms};
  StepCount count;
  int next_look = std::max(16, 3 * order.streams);
  const Instant began = now();
  const Duration cpu_before = thread_cpu_time();
  const auto next = [&]() -> std::optional<Exchange> {
    if (!wants_more(order, count, to_seconds(now() - began))) return std::nullopt;
    ++count.sent;
    return requests.next();
  };
  const auto done = [&](std::size_t /*place*/, Exchange exchange) {
    ++count.ended;
    if (!exchange.outcome.ok()) ++(exchange.outcome.refused() ? count.refused : count.failed);
    step.timings.push_back(timing_of(exchange));
    work.keep(std::move(exchange));
    progress.set(share_done(order, count, to_seconds(now() - began)));
    // Looking takes time from the streams, so it is done rarely and only early on.
    if (order.confirms && count.ended == next_look && next_look <= 1024) {
      count.breached = is_breached(journal.evidence.of(server.platform.name).steps, step,
                                   journal.plan().requirements);
      next_look *= 2;
    }
  };
  Client(server.endpoint).run(order.streams, next, done);
  step.client.cpu = to_seconds(thread_cpu_time() - cpu_before) / to_seconds(now() - began);
  return step;
}

std::optional<Outage> death_after(const LoadStep& step, const Server& server) {
  // A 4xx, 429 included, comes from a server that is alive.
  const auto fault = std::ranges::find_if(step.timings, [](const Timing& timing) {
    const Outcome& outcome = timing.outcome;
    return !outcome.ok() && outcome.status / 100 != 4 && outcome.ending != Ending::client_fault;
  });
  if (fault == step.timings.end() || generates(server)) return std::nullopt;
  return Outage{describe(fault->outcome), server.process ? server.process->log_tail() : ""};
}

// The first requests pay for lazy loading and compilation.
void warm_up(Journal& journal, const Server& server) {
  const Progress progress(server.platform.name + ": warming up", 0);
  const Work work(journal, server, "performance/warm-up");
  LoadRequests requests(journal, server, "warm-up", "warm-up");
  std::vector<Request> batch(warm_up_requests);
  for (Request& request : batch) request = requests.next().request;
  work.link().ask_all(batch, std::min(warm_up_requests,
                                      planned_steps(journal.plan(), server.shared).back().streams));
  work.finish({});
}

}  // namespace

void run_performance(Journal& journal, Server& server) {
  const auto next = [&] {
    return next_step(journal.plan(), server.shared,
                     journal.evidence.of(server.platform.name).steps);
  };
  if (next()) warm_up(journal, server);
  while (const std::optional<StepOrder> order = next()) {
    const std::string key =
        fmt::format("performance/{}/{}", order->confirms ? "confirm" : "step", order->streams);
    const Work work(journal, server, key);
    LoadStep step = send_step(journal, server, *order, work, key);
    step.death = death_after(step, server);
    const bool died = step.death.has_value();
    // The death is on record before the revival, which may throw.
    work.finish({std::move(step)});
    if (died) revive(journal, server);
  }
}

// Rows whose failure may lie in the row itself, the refused ones first.
std::vector<int> rows_to_control(const Evidence& evidence) {
  std::set<std::pair<bool, int>> suspects;
  for (const auto& [name, platform] : evidence.platforms) {
    for (const LoadStep& step : platform.steps) {
      for (const Timing& timing : step.timings) {
        const Outcome& outcome = timing.outcome;
        const bool answered_badly = outcome.ending == Ending::http_error ||
                                    outcome.ending == Ending::stream_error ||
                                    outcome.ending == Ending::empty;
        if (answered_badly && !outcome.shed() && !step.death)
          suspects.emplace(!outcome.refused(), timing.row);
      }
    }
  }
  std::vector<int> rows;
  for (const auto& [later, row] : suspects) {
    const bool known =
        evidence.reference().row_controls.contains(row) || std::ranges::count(rows, row) > 0;
    if (!known && rows.size() < most_row_controls) rows.push_back(row);
  }
  return rows;
}

void run_row_controls(Journal& journal, Server& reference) {
  const std::vector<int> rows = rows_to_control(journal.evidence);
  if (rows.empty()) return;
  Progress progress(reference.platform.name + ": trying rows that failed under load",
                    static_cast<double>(rows.size()));
  const Work work(journal, reference, "performance/row-controls");
  LoadRequests requests(journal, reference, "controls", "controls");
  Client client(reference.endpoint);
  std::vector<Record> controls;
  for (const int row : rows) {
    Request request = requests.for_row(row).request;
    request.abandon = true;  // A first token shows that the row is accepted.
    Exchange exchange = client.ask(request);
    exchange.row = row;
    controls.emplace_back(RowControl{row, exchange.outcome});
    work.keep(std::move(exchange));
    progress.advance();
  }
  work.finish(std::move(controls));
}

Forecast forecast_performance(const Plan& plan, const Platform& platform) {
  const bool shared = is_shared(plan, platform);
  const std::vector<StepOrder> orders = planned_steps(plan, shared);
  const double request_seconds = plan.workload.max_tokens * assumed_token_seconds;
  Forecast forecast{.fewest_requests = warm_up_requests + orders.front().fewest,
                    .most_requests = warm_up_requests};
  std::vector<std::string> streams;
  double climb = 0;
  for (const StepOrder& order : orders) {
    streams.push_back(std::to_string(order.streams));
    forecast.most_requests += order.most;
    const double each = request_seconds / order.streams;
    climb += std::clamp(order.usual_seconds, order.fewest * each, order.most * each);
  }
  const double budget = climb_budget(plan, request_seconds);
  forecast.what = fmt::format("load at {} streams", join(streams));
  forecast.seconds = request_seconds + std::min(climb, budget);
  if (const int confirming = shared ? 0 : confirming_requests(plan); confirming > 0) {
    const int middle = orders[orders.size() / 2].streams;
    forecast.what += ", then the best step again to confirm the limits";
    forecast.most_requests +=
        most_confirmations * padded_sample(std::max(confirming, 300), orders.back().streams);
    forecast.seconds += std::min(confirming * request_seconds / middle, 2 * budget);
  }
  return forecast;
}

}  // namespace shakedown
