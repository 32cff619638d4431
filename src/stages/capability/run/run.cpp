// The capability stage: one probe for each feature, and a check that the server outlived it.

#include "base/text.hpp"
#include "io/progress.hpp"
#include "protocol/handshake.hpp"
#include "runner/launch.hpp"
#include "runner/pilot/forecast.hpp"
#include "runner/repeat.hpp"
#include "stages/capability/capability.hpp"
#include "stages/capability/probes/probes.hpp"

namespace shakedown::capability {
namespace {

// Load may break a feature, so one that works `before_load` is not recorded, and is tried again.
void run_probe(Journal& journal, Server& server, const Probe& probe, bool before_load) {
  const Plan& plan = journal.plan();
  FeatureTrial trial;
  const auto [work, crash] = run_unit(
      journal, server, fmt::format("capability/{}", name_of(probe.feature)),
      [&](const WorkUnit& attempt) {
        bool sent = false;
        const Link link =
            attempt.link([&](std::size_t /*place*/, const Exchange& /*exchange*/) { sent = true; });
        trial = try_feature(probe,
                            {.link = link,
                             .seed = static_cast<std::uint64_t>(now().time_since_epoch().count()),
                             .quick = plan.quick,
                             .shared = server.shared,
                             .required_context = plan.requirements.context});
        // The server may die just after its last reply, so check that it still generates.
        if (sent && probe.risky) greet(link);
      });
  if (crash) {
    trial.support = Support::crashed;
    trial.detail =
        fmt::format("it no longer generated afterwards ({})", whole_characters(*crash, 200));
    if (server.process) trial.log_tail = server.process->log_tail();
  }
  if (before_load && (trial.support == Support::works || trial.support == Support::untestable))
    return work.finish({});
  // Record the crash before restarting the server, which may throw.
  work.finish({std::move(trial)});
  if (crash) restart_or_await(journal, server);
}

}  // namespace

void run_capability(Journal& journal, Server& server) {
  const std::string& name = server.platform.name;
  Progress progress(name + ": trying features", static_cast<double>(all_probes().size()));
  for (const Probe& probe : all_probes()) {
    if (!trials_of(journal.evidence.of(name)).contains(probe.feature))
      run_probe(journal, server, probe, false);
    progress.advance();
  }
}

void try_cheap_requirements(Journal& journal, Server& server) {
  const std::string& name = server.platform.name;
  const Progress progress(name + ": trying the required features", 0);
  for (const Probe& probe : all_probes()) {
    if (!probe.risky && has_item(journal.plan().requirements.features, probe.feature) &&
        !trials_of(journal.evidence.of(name)).contains(probe.feature))
      run_probe(journal, server, probe, true);
  }
}

Forecast forecast_capability(const Pilot& pilot, const Platform& platform) {
  const Plan& plan = pilot.header.plan;
  const bool shared = is_shared(plan, platform);
  Forecast forecast;
  int features = 0;
  for (const Probe& probe : all_probes()) {
    if ((shared && probe.risky) ||
        (is_metered(platform) && probe.feature == ApiFeature::cancellation))
      continue;
    ++features;
    forecast.fewest_requests += probe.fewest_requests;
    forecast.most_requests += probe.most_requests;
    forecast.seconds += probe.usual_tokens * assumed_token_seconds;
  }
  forecast.what = fmt::format("probes of {} features, {}", features,
                              shared ? "none of them risky" : "the risky ones last");
  return forecast;
}

}  // namespace shakedown::capability
