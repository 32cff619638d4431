#include "base/json.hpp"
#include "report/json_parts.hpp"

namespace shakedown {

json::value operations_json(const Evidence& /*evidence*/, const PlatformResult& /*platform*/) {
  return nullptr;
}

}  // namespace shakedown
