// Matches findings to requirements, so that a requirement that nothing checked can never pass.

#include "plan/requirements.hpp"
#include "judge/judge.hpp"

namespace shakedown {

namespace {

bool decides(const Finding& finding, const Requirement& requirement) {
  const std::string& check = requirement.check;
  const bool is_named =
      check.ends_with('_') ? finding.check.starts_with(check) : finding.check == check;
  return is_named && finding.stage == requirement.stage;
}

// The worst status among the findings that bear on the requirement, or nothing if none does.
std::optional<Status> status_of(const Requirement& requirement,
                                const std::vector<Finding>& findings) {
  const auto any = [&](Status status) {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
      const bool bears_on_it =
          requirement.whole_stage && finding.stage == requirement.stage && status != Status::pass;
      return finding.status == status && (bears_on_it || decides(finding, requirement));
    });
  };
  for (const Status status : {Status::fail, Status::inconclusive, Status::pass}) {
    if (any(status)) return status;
  }
  return std::nullopt;
}

}  // namespace

void judge_requirements(const Evidence& evidence, PlatformResult& result) {
  const Plan& plan = evidence.plan();
  const PlatformEvidence& observed = evidence.of(result.name);
  std::vector<Finding> undecided;
  for (const Requirement& requirement : written_requirements(plan)) {
    const std::optional<Status> status =
        is_left_out(plan, requirement) ? Status::skipped : status_of(requirement, result.findings);
    result.requirements.push_back({requirement.key, status.value_or(Status::inconclusive)});
    // An outage, a halt, an early failure or a check that threw already blocks the verdict.
    const bool is_explained =
        observed.outage ||
        ((observed.halt || result.any(Status::fail)) && !is_finished(evidence, result.name)) ||
        std::ranges::any_of(result.findings, [&](const Finding& finding) {
          return finding.stage == requirement.stage && finding.check == failed_check;
        });
    if (status || is_explained) continue;
    undecided.push_back(
        {requirement.stage, requirement.key, Status::inconclusive, Area::observability,
         fmt::format(
             "{} is required{}, but was not examined", requirement.key,
             requirement.bound == Bound::holds ? "" : " to be " + limit_in_words(requirement)),
         fmt::format("Run the {} stage to its end, with this requirement in the plan.",
                     name_of(requirement.stage))});
  }
  append(result.findings, undecided);
}

}  // namespace shakedown
