#include "run/monitor.hpp"

namespace shakedown {

std::vector<std::string> check_sources(const Plan& /*plan*/, const Platform& /*platform*/) {
  return {};
}

}  // namespace shakedown
