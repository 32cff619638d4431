// The few requests that expose a broken candidate come before any load, which takes far longer.

#include "runner/pilot/stage_order.hpp"
#include "stages/capability/capability.hpp"
#include "stages/correctness/checks/context.hpp"

namespace shakedown {
namespace {

// A fault that this many prompts leave in doubt is no plain one, and waits for the stage itself.
constexpr std::size_t most_smoke_prompts = 32;

void try_required_features(Run& run, const Platform& platform) {
  if (!run.is_due(platform.name, Stage::capability) || run.plan().requirements.features.empty())
    return;
  run.fleet.visit(platform.name, Stage::capability,
                  [&](Server& server) { capability::try_cheap_requirements(run.journal, server); });
}

void try_first_prompts(Run& run, const Platform& platform) {
  const Evidence& evidence = run.journal.evidence;
  // A baseline's own sample would have to come first.
  if (!run.is_due(platform.name, Stage::correctness) || !run.plan().baseline.empty() ||
      !run.can_score())
    return;
  if (!evidence.of(platform.name).profile) run.fleet.visit(platform.name, Stage::correctness, {});
  while (!run.fleet.is_down(platform.name) && correctness::can_be_scored(evidence, platform) &&
         evidence.of(platform.name).answers.size() < most_smoke_prompts) {
    score_all(run);
    const std::vector<correctness::CaseBatch> batches =
        correctness::next_smoke_test(evidence, run.pool, platform);
    if (batches.empty() || !run.can_score()) break;
    run.fleet.visit(platform.name, Stage::correctness, [&](const Server& server) {
      correctness::collect_answers(run.journal, server, batches);
    });
  }
  score_all(run);
}

}  // namespace

bool is_ruled_out(const Run& run, const Platform& platform) {
  const Evidence& evidence = run.journal.evidence;
  if (run.keeps_going || role_of(run.plan(), platform) != Role::candidate) return false;
  return capability::lacks_cheap_requirement(evidence, platform) ||
         correctness::fails_smoke_test(evidence, platform);
}

void smoke_test(Run& run, const Platform& platform) {
  const Plan& plan = run.plan();
  if (role_of(plan, platform) != Role::candidate) return;
  // It pays only where load would follow, and the reference takes no launch.
  const bool has_reference = run.stored || run.fleet.running(plan.reference) != nullptr;
  const bool pays = run.is_due(platform.name, Stage::performance) &&
                    run.journal.evidence.of(platform.name).steps.empty();
  if (pays && (has_reference || plan.reference.empty())) {
    // A feature that the reference lacks too may be the model's fault.
    if (const Platform* reference = find_platform(plan, plan.reference))
      try_required_features(run, *reference);
    try_required_features(run, platform);
  }
  if (!is_ruled_out(run, platform)) look_at_tools(run, platform);
  if (pays && has_reference && !is_ruled_out(run, platform)) try_first_prompts(run, platform);
}

}  // namespace shakedown
