// The performance stage: a ladder of concurrencies, a search for the rate, then long prompts.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "io/progress.hpp"
#include "run/launch.hpp"
#include "run/load_traffic.hpp"
#include "run/performance_send.hpp"
#include "run/stages.hpp"

namespace shakedown {
namespace {

constexpr int warm_up_requests = 2;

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
void warm_up(Journal& journal, const Server& server, const LoadSubject& subject) {
  const Progress progress(server.platform.name + ": warming up", 0);
  const Work work(journal, server, "performance/warm-up");
  const Traffic traffic(journal.workload, traffic_key(journal, server, "warm-up", "warm-up"));
  std::vector<Request> batch(warm_up_requests);
  for (int session = 0; session < warm_up_requests; ++session)
    batch[session] = request_for(traffic.turn(session, 0), server);
  work.link().ask_all(batch,
                      std::min(warm_up_requests, planned_steps(subject).back().shape.streams));
  work.finish({});
}

// Platforms take different paths, yet their like steps get the same name.
std::string step_name(const StepOrder& order, const std::vector<LoadStep>& steps) {
  const bool closed = order.shape.closed();
  const auto like = std::ranges::count_if(steps, [&](const LoadStep& step) {
    return step.purpose == order.purpose && step.shape.closed() == closed && !step.repeats;
  });
  return fmt::format("performance/{}/{}{}{}", name_of(order.purpose), closed ? "" : "rate-", like,
                     order.repeats ? "/again" : "");
}

}  // namespace

void run_performance(Journal& journal, Server& server) {
  const LoadSubject subject{journal.plan(), server.shared, traffic_facts(journal.workload),
                            server.profile.context, !server.platform.sources.telemetry.empty()};
  const std::vector<LoadStep>& steps = journal.evidence.platforms[server.platform.name].steps;
  if (!next_step(subject, steps)) return;
  prepare_for_traffic(journal, server);
  warm_up(journal, server, subject);
  while (const std::optional<StepOrder> order = next_step(subject, steps)) {
    const std::string name = step_name(*order, steps);
    const Work work(journal, server, name);
    LoadStep step = send_step(journal, server, work, *order, name);
    step.death = death_after(step, server);
    const bool died = step.death.has_value();
    // The death is on record before the revival, which may throw.
    work.finish({std::move(step)});
    if (died) revive(journal, server);
  }
}

Forecast forecast_performance(const Plan& plan, const Platform& platform) {
  const LoadSubject subject{plan, is_shared(plan, platform)};
  const std::vector<StepOrder> orders = planned_steps(subject);
  const double request_seconds = plan.workload.max_tokens * assumed_token_seconds;
  Forecast forecast{.fewest_requests = warm_up_requests + orders.front().fewest,
                    .most_requests = warm_up_requests};
  std::vector<std::string> streams;
  for (const StepOrder& order : orders) {
    streams.push_back(std::to_string(order.shape.streams));
    forecast.most_requests += order.most;
    forecast.seconds += order.fewest * request_seconds / order.shape.streams;
  }
  forecast.what = fmt::format("load at {} streams", join(streams));
  if (subject.shared) return forecast;
  const double budget = time_budget(subject, request_seconds);
  forecast.what += searches_rate(plan)
                       ? " until past the peak, a search for the rate that keeps the limits"
                       : " until past the peak";
  forecast.what += ", a longer repeat, and long prompts; within " + format_seconds(budget);
  forecast.most_requests += confirming_sessions(plan) *
                            (searches_rate(plan) ? most_confirmations + (most_probes / 4) : 1);
  forecast.seconds = searches_rate(plan) ? budget : std::min(budget / 2, forecast.seconds);
  return forecast;
}

}  // namespace shakedown
