#include "cli/terms.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "cli/conclude.hpp"
#include "cli/same_workload.hpp"
#include "plan/keys.hpp"

namespace shakedown {
namespace {

bool asks_more_of_drills(const Requirements& needs, const Requirements& old) {
  return (needs.recovery && !old.recovery) ||
         (needs.operations.availability && !old.operations.availability) ||
         (needs_drills(needs.monitoring) && !needs_drills(old.monitoring));
}

}  // namespace

void take_terms(const std::string& file, RunHeader& run) {
  const Plan terms = load_plan(file, false);
  check_same_workload(file, terms, run);
  Plan& plan = run.plan;
  for (const Platform& platform : terms.platforms) {
    const auto stored = std::ranges::find(plan.platforms, platform.name, &Platform::name);
    if (stored == plan.platforms.end() || role_of(terms, platform) != role_of(plan, *stored)) {
      throw UsageError(platform.where,
                       fmt::format("the run has no {} named {}", name_of(role_of(terms, platform)),
                                   platform.name),
                       "Keep the platforms and their roles as they were in the run.");
    }
    // An earlier run has no entry in the plan, so it keeps its own prices.
    if (is_stored(terms, platform)) continue;
    stored->cost = platform.cost;
    stored->engineering = platform.engineering;
    stored->devices = platform.devices;
    stored->accelerator = platform.accelerator;
    stored->family = platform.family;
  }
  // A new requirement must not pass because its stage never ran.
  const Requirements& old = plan.requirements;
  const Requirements& needs = terms.requirements;
  for (const auto& [stage, is_new] :
       {std::pair{Stage::operations, asks_more_of_drills(needs, old)},
        {Stage::operators, needs.operators.required},
        {Stage::performance, needs.latencies.size() > old.latencies.size() ||
                                 (needs.errors && !old.errors) ||
                                 (needs.regression && !old.regression)},
        {Stage::storage, needs.storage.any() && needs.storage != old.storage},
        {Stage::fabric, needs.fabric.limits.size() > old.fabric.limits.size() ||
                            (needs.fabric.rank_slowdown && !old.fabric.rank_slowdown)},
        {Stage::operators, needs.layers && !old.layers},
        {Stage::capability,
         needs.features.size() > old.features.size() || (needs.context && !old.context)}}) {
    if (is_new && !selected(plan, stage)) plan.stages.push_back(stage);
  }
  plan.requirements = terms.requirements;
  take_monitoring_terms(terms, plan);
  plan.storage = terms.storage;
  plan.economics = terms.economics;
  // For the ceilings. A config that stages ran with stays.
  if (plan.model_config.empty()) {
    plan.model_config = terms.model_config;
    plan.model_config_file = terms.model_config_file;
  }
  plan.workload.demand = terms.workload.demand;
  take_background_terms(terms, plan);
  take_training_terms(terms, plan);
}

}  // namespace shakedown
