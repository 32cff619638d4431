// When sessions start, for every shape but the closed loop.
#pragma once

#include <cstdint>
#include <functional>

#include "base/time.hpp"
#include "plan/shape.hpp"
#include "workload/traffic.hpp"

namespace shakedown {

// Each call gives the next session's time since the load's start.
using Schedule = std::function<Duration()>;

// Endless, and the same for the same seed. `traffic` outlives it. The first session is due at once.
Schedule seeded_schedule(const Shape& shape, const Traffic& traffic, double mean_turns,
                         std::uint64_t seed);

}  // namespace shakedown
