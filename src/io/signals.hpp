#pragma once

namespace shakedown {

// Turns SIGINT, SIGTERM and SIGHUP into a flag that every wait checks, and ignores SIGPIPE.
void catch_signals();
bool interrupted();
int signals_caught();
void throw_if_interrupted();

}  // namespace shakedown
