#include "judge/result.hpp"

namespace shakedown {

void judge_monitoring(const Evidence& /*evidence*/, const Platform& /*platform*/,
                      PlatformResult& /*result*/) {}

}  // namespace shakedown
