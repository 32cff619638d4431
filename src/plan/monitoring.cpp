

#include "plan/plan.hpp"

namespace shakedown {

void take_monitoring_terms(const Plan& terms, Plan& plan) {
  plan.monitoring.signatures = terms.monitoring.signatures;
  for (Platform& platform : plan.platforms) {
    if (const Platform* same = find_platform(terms, platform.name))
      platform.sources.explanations = same->sources.explanations;
  }
}

std::vector<std::string> monitoring_claims(const Plan& plan) {
  const MonitoringNeeds& needs = plan.requirements.monitoring;
  std::vector<std::string> claims;
  if (!needs.observability.empty()) claims.emplace_back("observability");
  if (needs.unexplained_failures && selected(plan, Stage::operations))
    claims.emplace_back("explained failures");
  return claims;
}

}  // namespace shakedown
