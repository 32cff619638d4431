#pragma once
#include <optional>

#include "base/time.hpp"

namespace shakedown {

// Turns SIGINT, SIGTERM and SIGHUP into a flag that every wait checks, and ignores SIGPIPE.
void catch_signals();
// From then on, it is as if a signal had come. Instant::max() takes that back.
void interrupt_at(Instant deadline);
// Nothing if no deadline is set.
std::optional<Duration> time_until_interrupt();
bool interrupted();
int signals_caught();
void throw_if_interrupted();

}  // namespace shakedown
