#include "plan/keys.hpp"

namespace shakedown {

Keys monitoring_keys(const PlanSource& /*source*/, Plan& /*plan*/) { return {}; }

Keys monitoring_keys(MonitoringNeeds& /*needs*/) { return {}; }

Keys monitoring_keys(const Plan& /*plan*/, Platform& platform) {
  return {{"telemetry", [&](const Field& field) {
             for (const Field& item : field.list())
               platform.sources.telemetry.push_back(item.text());
           }}};
}

bool needs_drills(const MonitoringNeeds& needs) { return needs.unexplained_failures.has_value(); }

}  // namespace shakedown
