#include "judge/scope.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "judge/storage.hpp"

namespace shakedown {

bool lacks_observability(const Plan& plan, const PlatformResult& result) {
  return !plan.requirements.monitoring.observability.empty() &&
         std::ranges::count(result.findings, "observability", &Finding::check) == 0;
}

std::vector<std::string> claims_of(const Plan& plan, const PlatformResult& result) {
  const Requirements& needs = plan.requirements;
  std::vector<std::string> claims;
  if (selected(plan, Stage::correctness)) claims.emplace_back("numerics");
  if (claims.empty() && result.toggles)
    claims.emplace_back("numerics with the recommended toggles");
  if (selected(plan, Stage::performance) && !needs.latencies.empty())
    claims.emplace_back("latency");
  if (selected(plan, Stage::performance) && needs.errors) claims.emplace_back("the error rate");
  if (selected(plan, Stage::performance) && needs.regression)
    claims.emplace_back("speed against the reference");
  if (selected(plan, Stage::capability) && !needs.features.empty())
    claims.emplace_back("the required features");
  if (selected(plan, Stage::capability) && needs.context)
    claims.emplace_back("the required context");
  if (result.operators) claims.push_back(result.operators->claim);
  if (selected(plan, Stage::operations)) claims.emplace_back("operations");
  if (selected(plan, Stage::training))
    claims.push_back(result.training ? result.training->claim : "training");
  if (selected(plan, Stage::storage)) claims.push_back(storage_claim(plan, result));
  if (result.layers) claims.push_back(result.layers->claim());
  if (!result.fabric.claim.empty()) claims.push_back(result.fabric.claim);
  for (std::string& claim : monitoring_claims(plan)) claims.push_back(std::move(claim));
  if (lacks_observability(plan, result)) std::erase(claims, "observability");
  return claims;
}

std::string scope_of(const Evidence& evidence, const Platform& platform,
                     const PlatformResult& result) {
  const Plan& plan = evidence.plan();
  std::vector<std::string> claims = claims_of(plan, result);
  const WorkloadFacts& workload = evidence.run.workload;
  std::string scope = workload.name.empty() ? "on built-in prompts" : "on " + workload.name;
  if (workload.lengths_only && selected(plan, Stage::correctness))
    scope = claims.size() == 1 ? "on built-in prompts" : scope + " (numerics on built-in prompts)";
  if (const auto judged = result.background.imported.judged; judged && is_imported(platform))
    scope = "on imported results " + lengths_name(evidence.of(platform.name).imported.at(*judged));
  if (!claims.empty()) {
    const std::string last = claims.back();
    claims.pop_back();
    // Only a server is given the workload.
    scope = (claims.empty() ? fmt::format("for {} only", last)
                            : fmt::format("for {} and {}", join(claims), last)) +
            (std::ranges::any_of(plan.stages, needs_server) ? ", " + scope : "");
  }
  const auto& profile = evidence.of(platform.name).profile;
  if (profile && profile->api == Api::completions) scope += ", through the completions API";
  if (result.toggles && result.toggles->recommended && !contains(scope, "toggles"))
    scope += ", with the recommended toggles";
  if (result.scoring == Level::text_agreement) scope += ", by text alone";
  if (result.scoring == Level::first_split) scope += ", up to each answer's first split";
  if (!plan.reference_run.empty()) scope += ", against a stored run";
  if (is_reference_again(plan, platform)) scope += ", against itself";
  return scope;
}

}  // namespace shakedown
