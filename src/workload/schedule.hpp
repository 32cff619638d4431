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

// A short step says little if its draw happened to be calm or wild. This schedule comes in blocks
// that double in size, and each is the one of many draws whose bursts are most like the long run's.
// A longer one begins like a shorter one. Shapes that are not random are as `seeded_schedule`.
Schedule typical_schedule(const Shape& shape, const Traffic& traffic, double mean_turns,
                          std::uint64_t seed, int sessions);

// The most sessions, up to these, that make whole blocks.
int in_whole_blocks(int sessions);

// The highest load, as a share of the peak, whose long-run queue so many sessions can show.
double highest_load_shown(int sessions);

}  // namespace shakedown
