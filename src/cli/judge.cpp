#include <fmt/format.h>
#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/bench_stored.hpp"
#include "cli/command.hpp"
#include "cli/conclude.hpp"
#include "plan/keys.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

bool asks_more_of_drills(const Requirements& needs, const Requirements& old) {
  return (needs.recovery && !old.recovery) ||
         (needs.operations.availability && !old.operations.availability) ||
         (needs_drills(needs.monitoring) && !needs_drills(old.monitoring));
}

// Limits and prices are opinions about the evidence. How it was gathered stays as recorded.
void take_terms(const Plan& terms, Plan& plan) {
  for (const Platform& platform : terms.platforms) {
    const auto stored = std::ranges::find(plan.platforms, platform.name, &Platform::name);
    if (stored == plan.platforms.end() || role_of(terms, platform) != role_of(plan, *stored)) {
      throw UsageError(platform.where,
                       fmt::format("the run has no {} named {}", name_of(role_of(terms, platform)),
                                   platform.name),
                       "Keep the platforms and their roles as they were in the run.");
    }
    stored->rental_per_hour = platform.rental_per_hour;
    stored->devices = platform.devices;
    stored->family = platform.family;
  }
  // A new requirement must not pass because its stage never ran.
  const Requirements& old = plan.requirements;
  const Requirements& needs = terms.requirements;
  for (const auto& [stage, is_new] :
       {std::pair{Stage::operations, asks_more_of_drills(needs, old)},
        {Stage::performance,
         needs.latencies.size() > old.latencies.size() || (needs.errors && !old.errors)},
        {Stage::capability,
         needs.features.size() > old.features.size() || (needs.context && !old.context)}}) {
    if (is_new && !selected(plan, stage)) plan.stages.push_back(stage);
  }
  plan.requirements = terms.requirements;
  take_monitoring_terms(terms, plan);
  plan.economics = terms.economics;
  plan.workload.demand = terms.workload.demand;
  plan.unused_keys = terms.unused_keys;
}

}  // namespace

Subcommand judge_command() {
  const auto folder = std::make_shared<std::string>();
  const auto plan = std::make_shared<std::string>();
  return {"judge",
          "Judge a stored run again, with no server, and rewrite its result and report",
          "  shakedown judge runs/pilot\n  shakedown judge runs/pilot --plan new-prices.yaml",
          {{"DIR", "", "The run's directory", folder.get(), true},
           {"--plan", "PLAN", "Take requirements, demand and prices from this plan", plan.get()}},
          [folder, plan] {
            if (holds_bench(*folder) && !plan->empty())
              throw UsageError("--plan", "this is a run of `bench`, which has no plan",
                               "Leave it out.");
            if (holds_bench(*folder)) return judge_bench(*folder);
            Evidence evidence = load_evidence(*folder);
            if (!plan->empty()) take_terms(load_plan(*plan, false), evidence.run.plan);
            return conclude(*folder, evidence);
          }};
}

}  // namespace shakedown
