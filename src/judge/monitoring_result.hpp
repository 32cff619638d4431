// What telemetry and logs showed, beside their findings.
#pragma once

namespace shakedown {

struct MonitoringResult {};

}  // namespace shakedown
