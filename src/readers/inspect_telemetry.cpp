#include "readers/inspection.hpp"

namespace shakedown {

std::optional<Inspection> inspect_telemetry(std::string_view /*text*/,
                                            const std::string& /*file*/) {
  return std::nullopt;
}

}  // namespace shakedown
