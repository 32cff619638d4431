#include "judge/result.hpp"

namespace shakedown {

void judge_operations(const Evidence& /*evidence*/, const Platform& /*platform*/,
                      PlatformResult& /*result*/) {}

}  // namespace shakedown
