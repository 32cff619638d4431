// The simulator's sockets: one thread, one epoll.
#pragma once

#include <functional>
#include <string>

#include "sim/settings.hpp"

namespace shakedown::sim {

enum class Exit { signaled, crashed };

// Calls `listening` with the server's URL. Throws UsageError if it can't have the address.
Exit serve(const Settings& settings, const std::function<void(const std::string&)>& listening);

}  // namespace shakedown::sim
