#pragma once

#include <string>

#include "run/performance_order.hpp"
#include "run/work.hpp"

namespace shakedown {

// Carries out one step. Steps with the same `name` get the same bodies on the same schedule.
LoadStep send_step(const Journal& journal, const Server& server, const Work& work,
                   const StepOrder& order, const std::string& name);

}  // namespace shakedown
