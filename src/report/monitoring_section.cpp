#include "report/sections.hpp"

namespace shakedown {

Html monitoring_section(const Evidence& /*evidence*/, const Result& /*result*/) { return {}; }

}  // namespace shakedown
