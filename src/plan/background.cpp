#include "plan/background.hpp"

#include "base/error.hpp"
#include "plan/plan.hpp"

namespace shakedown {

bool is_imported(const Platform& platform) {
  return !platform.background.evidence.empty() && !has_server(platform);
}

bool is_stored(const Plan& plan, const Platform& platform) {
  return !plan.reference_run.empty() && platform.name == plan.reference;
}

bool lacks_scorer(const Plan& plan) {
  const Platform* reference = find_platform(plan, plan.reference);
  return reference == nullptr || is_imported(*reference);
}

void refer_to_run(Plan& plan, const std::string& folder, const std::string& platform,
                  const std::string& where) {
  if (plan.reference_run.empty()) {
    plan.reference = "stored-run";
    if (find_platform(plan, plan.reference) != nullptr) {
      throw UsageError(where, "the name stored-run is needed for the earlier run",
                       "Rename that platform.");
    }
    plan.platforms.insert(plan.platforms.begin(), {.name = plan.reference, .where = where});
  }
  plan.reference_run = folder;
  plan.reference_platform = platform;
}

Checklist checklist_of(const Plan& plan, const Platform& platform) {
  Checklist answers = platform.background.checklist;
  if (role_of(plan, platform) == Role::candidate)
    answers.insert(plan.checklist.begin(), plan.checklist.end());
  return answers;
}

void take_background_terms(const Plan& terms, Plan& plan) {
  plan.checklist = terms.checklist;
  for (Platform& platform : plan.platforms) {
    if (const Platform* given = find_platform(terms, platform.name))
      platform.background.checklist = given->background.checklist;
  }
}

}  // namespace shakedown
