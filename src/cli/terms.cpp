#include "cli/terms.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/plan_file.hpp"
#include "cli/same_workload.hpp"
#include "plan/keys.hpp"
#include "run/stored_reference.hpp"

namespace shakedown {
namespace {

bool asks_more_of_drills(const Requirements& needs, const Requirements& old) {
  return (needs.recovery && !old.recovery) ||
         (needs.operations.availability && !old.operations.availability) ||
         (needs_drills(needs.monitoring) && !needs_drills(old.monitoring));
}

// Or a plan for other weights would get this run's verdict.
void check_same_model(const Platform& given, const Platform& stored, const PlatformEvidence& seen) {
  const auto refuse = [&](const char* key, const std::string& now, const std::string& then) {
    throw UsageError(given.where,
                     fmt::format(R"({} has the {} "{}", but had "{}" in the run)", given.name, key,
                                 printable(now), printable(then)),
                     "Put it back as it was, or make a new run.");
  };
  const std::string& served = seen.profile ? seen.profile->model : stored.model;
  if (!given.model.empty() && !served.empty() && given.model != served &&
      given.model != stored.model)
    refuse("model", given.model, served);
  if (!given.precision.empty() && !stored.precision.empty() &&
      lowercase(given.precision) != lowercase(stored.precision))
    refuse("precision", given.precision, stored.precision);
}

void take_platform_terms(const Plan& terms, const Platform& given, Evidence& evidence) {
  Plan& plan = evidence.run.plan;
  const Role role = role_of(terms, given);
  const auto stored = std::ranges::find(plan.platforms, given.name, &Platform::name);
  if (stored == plan.platforms.end() || role != role_of(plan, *stored)) {
    throw UsageError(given.where,
                     fmt::format("the run has no {} named {}", name_of(role), given.name),
                     "Keep the platforms and their roles as they were in the run.");
  }
  if (is_stored(terms, given)) return reprice_stored(given, *stored);
  check_same_model(given, *stored, evidence.of(given.name));
  stored->cost = given.cost;
  stored->engineering = given.engineering;
  stored->devices = given.devices;
  stored->accelerator = given.accelerator;
  stored->family = given.family;
}

// A new requirement must not pass because its stage never ran.
void select_stages_for(const Requirements& needs, Plan& plan) {
  const Requirements& old = plan.requirements;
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
}

}  // namespace

void take_terms(const std::string& file, Evidence& evidence) {
  const Plan terms = load_plan(file, false);
  check_same_workload(file, terms, evidence.run);
  for (const Platform& platform : terms.platforms) take_platform_terms(terms, platform, evidence);
  Plan& plan = evidence.run.plan;
  select_stages_for(terms.requirements, plan);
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
