// The capability stage: one probe for each feature, and a check that the server outlived it.
#include <fmt/format.h>

#include "io/clock.hpp"
#include "io/progress.hpp"
#include "probe/feature.hpp"
#include "probe/feature_probes.hpp"
#include "run/launch.hpp"
#include "run/stages.hpp"
#include "run/work.hpp"

namespace shakedown {
namespace {

void run_feature_probe(Journal& journal, Server& server, const FeatureProbe& probe) {
  const Work work(journal, server, fmt::format("capability/{}", name_of(probe.feature)));
  bool sent = false;
  std::optional<Outcome> fault;
  const Link link = work.link([&](const Exchange& exchange) {
    const Outcome& outcome = exchange.outcome;
    const bool sign_of_life =
        outcome.completed() || outcome.status / 100 == 4 || outcome.ending == Ending::abandoned;
    if (!sign_of_life && !fault) fault = outcome;
    sent = true;
  });
  const Plan& plan = journal.plan();
  FeatureTrial trial =
      try_feature(probe, {.link = link,
                          .seed = static_cast<std::uint64_t>(now().time_since_epoch().count()),
                          .quick = plan.quick,
                          .shared = server.shared,
                          .required_context = plan.requirements.context});
  const bool crashed = sent && (probe.risky || fault) && !generates(server);
  if (crashed) {
    trial.support = Support::crashed;
    trial.detail = "it no longer generated afterwards";
    if (fault) trial.detail += " (" + sighting_of(*fault).detail + ")";
    if (server.process) trial.log_tail = server.process->log_tail();
  }
  // The crash is on record before the revival, which may throw.
  work.finish({std::move(trial)});
  if (crashed) revive(journal, server);
}

}  // namespace

void run_capability(Journal& journal, Server& server) {
  const std::string& name = server.platform.name;
  Progress progress(name + ": trying features", static_cast<double>(feature_probes().size()));
  for (const FeatureProbe& probe : feature_probes()) {
    if (!journal.evidence.of(name).features.contains(probe.feature))
      run_feature_probe(journal, server, probe);
    progress.advance();
  }
}

Forecast forecast_capability(const Plan& plan, const Platform& platform) {
  const bool shared = is_shared(plan, platform);
  Forecast forecast;
  int features = 0;
  for (const FeatureProbe& probe : feature_probes()) {
    if (shared && probe.risky) continue;
    ++features;
    forecast.fewest_requests += probe.fewest_requests;
    forecast.most_requests += probe.most_requests;
    forecast.seconds += probe.usual_tokens * assumed_token_seconds;
  }
  forecast.what = fmt::format("probes of {} features, {}", features,
                              shared ? "none of them risky" : "the risky ones last");
  return forecast;
}

}  // namespace shakedown
