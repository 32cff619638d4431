#include "judge/judge.hpp"

#include "base/text.hpp"
#include "cost/budget.hpp"
#include "stages/catalog.hpp"

namespace shakedown {

namespace {

Finding outage_finding(const Plan& plan, const Outage& outage) {
  return {.stage = outage.stage.value_or(plan.stages.front()),
          .check = "availability",
          .status = Status::fail,
          .area = outage.died ? Area::scalability : Area::ecosystem,
          .summary = outage.cause,
          .next_step = "Read the server's log.",
          .log = outage.log_tail};
}

Judgment judge_completeness(const Evidence& evidence, const Platform& platform,
                            const PlatformResult& found) {
  const std::set<Stage>& supplied = found.supplied;
  const PlatformEvidence& observed = evidence.of(platform.name);
  Judgment result;
  for (const Stage stage : all_of_enum<Stage>()) {
    // What a platform without a server lacks has its own findings, and no `--resume` would mend it.
    const bool imported =
        is_imported(platform) && supplied.contains(Stage::performance) && needs_server(stage);
    const bool done = supplied.contains(stage) || (!imported && observed.finished.contains(stage));
    const bool asked = selected(evidence.plan(), stage);
    if (done && asked) continue;
    const bool is_explained = !asked || observed.outage || observed.halt || imported;
    if (is_explained || found.any(Status::fail)) {
      result.not_examined.emplace_back(name_of(stage));
      if (!is_explained)
        result.notes = {
            "It has failed, and its other stages did not run. For those, add --resume "
            "--keep-going."};
      continue;
    }
    result.findings.push_back({stage, "finished", Status::inconclusive, Area::observability,
                               fmt::format("the {} stage did not finish", name_of(stage)),
                               "Run again with --resume."});
  }
  return result;
}

// After a failure, a stage that did not run is listed once, and not by each check that it lacks.
void drop_unexamined(const PlatformEvidence& observed, PlatformResult& result) {
  if (!result.any(Status::fail) || observed.outage || observed.halt) return;
  std::erase_if(result.findings, [&](const Finding& finding) {
    return finding.status == Status::inconclusive && finding.samples == 0 &&
           finding.check != failed_check && !observed.finished.contains(finding.stage) &&
           has_item(result.not_examined, name_of(finding.stage));
  });
}

// Adds the findings that span the stages, and folds them all into a verdict.
void conclude_candidate(const Evidence& evidence, const Platform& platform,
                        PlatformResult& result) {
  const Plan& plan = evidence.plan();
  // The cause of all that is missing comes first.
  if (const auto halt = halt_finding(evidence, platform))
    result.findings.insert(result.findings.begin(), *halt);
  if (const auto& outage = evidence.of(platform.name).outage)
    result.findings.insert(result.findings.begin(), outage_finding(plan, *outage));
  result += judge_completeness(evidence, platform, result);
  drop_unexamined(evidence.of(platform.name), result);
  judge_requirements(evidence, result);
  if (!result.any(Status::fail) && !result.any(Status::inconclusive) &&
      (result.claims.empty() || !result.any(Status::pass))) {
    result.findings.push_back(
        {plan.stages.empty() ? Stage::correctness : plan.stages.front(), "requirements",
         Status::inconclusive, Area::observability,
         "nothing was required of the stages that ran, so there is nothing to qualify",
         "Add requirements to the plan, or run the correctness stage."});
  }
  result.verdict = result.any(Status::inconclusive) ? Verdict::inconclusive : Verdict::qualified;
  if (result.any(Status::fail)) result.verdict = Verdict::not_qualified;
  result.reservation = scope_reservations(evidence, result);
  result.scope = scope_of(evidence, platform, result);
}

PlatformResult judge_platform(const Evidence& evidence, const Platform& platform,
                              const PlatformResult* reference) {
  const Plan& plan = evidence.plan();
  const PlatformEvidence& observed = evidence.of(platform.name);
  PlatformResult result{.name = platform.name, .role = role_of(plan, platform)};
  std::map<const Feature*, std::string> claims;
  for (const Feature* each : features()) {
    if (!each->judge) continue;
    Judgment found = guarded(each->stage_in(plan), each->name,
                             [&] { return each->judge({evidence, platform, result, reference}); });
    claims[each] = found.claim;
    result += std::move(found);
  }
  for (const Feature* each : features(&Places::claim)) result.claims.push_back(claims[each]);
  result.claims = claims_of(plan, result);
  if (result.role == Role::candidate)
    result += guarded(Stage::performance, "the workload's coverage",
                      [&] { return judge_coverage(evidence, platform); });
  result += guarded(Stage::correctness, "the run's interruptions",
                    [&] { return judge_course(evidence, platform, result.any(Status::fail)); });
  if (observed.used)
    result.spent =
        cost::price_of(platform, observed.used->input_tokens, observed.used->output_tokens);
  if (const auto& profile = observed.profile;
      profile && !profile->listed_models.empty() &&
      !has_item(profile->listed_models, profile->model) &&
      !has_item(profile->listed_models, profile->model + ":latest"))
    result.note("It answers to the name {}, but lists {}.", profile->model,
                join(profile->listed_models));
  if (result.role == Role::candidate) conclude_candidate(evidence, platform, result);
  if (result.role != Role::candidate && observed.outage)
    result.notes.push_back("It is down: " + observed.outage->cause);
  return result;
}

}  // namespace

Result judge(const Evidence& evidence) {
  const Plan& plan = evidence.plan();
  Result result;
  result.notes = repairs_owed(evidence);
  std::optional<Verdict> worst;
  // The reference is judged first, since the other platforms are compared with it.
  std::optional<PlatformResult> reference;
  if (const Platform* platform = find_platform(plan, plan.reference))
    reference = judge_platform(evidence, *platform, nullptr);
  const PlatformResult* against = reference ? &*reference : nullptr;
  for (const Platform& platform : plan.platforms) {
    result.platforms.push_back(
        platform.name == plan.reference ? *against : judge_platform(evidence, platform, against));
    worst = std::max(worst, result.platforms.back().verdict);
    result.simulated |= evidence.of(platform.name).profile.value_or(Profile{}).simulated;
  }
  for (const Feature* each : features()) {
    if (each->compare != nullptr) each->compare(evidence, result);
  }
  result.verdict = worst.value_or(Verdict::inconclusive);
  if (selected(plan, Stage::correctness) && plan.baseline.empty() && !lacks_scorer(plan) &&
      plan.reference_run.empty()) {
    result.notes.emplace_back(
        "There is no baseline, so drift from quantization and drift from the platform are not "
        "separated.");
  }
  return result;
}

std::vector<std::string> repairs_owed(const Evidence& evidence) {
  std::vector<std::string> lines;
  for (const auto& [name, observed] : evidence.platforms) {
    for (const Repair& repair : pending_repairs(observed.repairs)) {
      lines.push_back(fmt::format(
          "On {}, {} was never undone. The run recorded this repair: `{}`{}.", name, repair.name,
          repair.command, repair.exec.empty() ? "" : " behind `" + repair.exec + "`"));
    }
  }
  if (!lines.empty())
    lines.emplace_back("To run the plan's repairs: shakedown repair DIR --plan PLAN");
  return lines;
}

}  // namespace shakedown
