// How long tokens take.
#pragma once

#include "sim/record.hpp"
#include "sim/settings.hpp"

namespace shakedown::sim {

// From getting a slot.
Duration first_token_wait(const Account& account, const Settings& settings);
// From the token before, while this many requests are running.
Duration next_token_wait(int tokens_made, int running, const Settings& settings);
// What the faults make of either.
Duration slowed(Duration wait, const Settings& settings, const Situation& now);

}  // namespace shakedown::sim
