#include "report/sections.hpp"

namespace shakedown {

Html operations_section(const Evidence& /*evidence*/, const Result& /*result*/) { return {}; }

}  // namespace shakedown
