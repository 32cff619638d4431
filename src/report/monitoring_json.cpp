#include "base/json.hpp"
#include "report/json_parts.hpp"

namespace shakedown {

json::value monitoring_json(const Evidence& /*evidence*/, const PlatformResult& /*platform*/) {
  return nullptr;
}

}  // namespace shakedown
