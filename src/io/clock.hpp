#pragma once

#include "base/time.hpp"

namespace shakedown {

// The wall clock at start-up plus the steady clock since, so that it never jumps.
Instant now();

// A time on the kernel's wall clock, such as a packet's arrival, on the timeline of now().
Instant from_wall_clock(Instant stamp);

Duration thread_cpu_time();

// Throws Interrupted.
void pause_for(Duration span);

}  // namespace shakedown
