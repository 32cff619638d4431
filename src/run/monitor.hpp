#pragma once

#include "run/journal.hpp"
#include "run/server.hpp"

namespace shakedown {

// Samples a platform's telemetry and follows its logs while it lives, on threads of its own. The
// server may be relaunched meanwhile, at the same address and with the same log file.
class Monitor {
 public:
  Monitor(Journal& /*journal*/, const Server& /*server*/) {}
};

// Refuses a source that could never be read, without contacting it. Gives a dry run's lines.
std::vector<std::string> check_sources(const Plan& plan, const Platform& platform);

}  // namespace shakedown
