#include "plan/keys.hpp"

namespace shakedown {

Keys operations_keys(Plan& /*plan*/) { return {}; }

Keys operations_keys(OperationsNeeds& /*needs*/) { return {}; }

bool needs_drills(const Requirements& needs) {
  return needs.recovery || needs.operations.availability || needs_drills(needs.monitoring);
}

}  // namespace shakedown
