// What the kernel says of this machine and this thread.
#pragma once

#include <cstdint>

#include "evidence/client_health.hpp"

namespace shakedown {

HostState host_state();

// The soft limit on open files.
std::int64_t file_limit();

// How long this thread has waited for a core so far; zero where the kernel doesn't count it.
Duration time_without_core();

}  // namespace shakedown
