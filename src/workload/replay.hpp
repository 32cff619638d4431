// The requests of a session that was read from a file.
#pragma once

#include <cstdint>
#include <string>

#include "workload/traffic.hpp"

namespace shakedown {

// Requests with two values of `fresh` share no prefix but a standing system message.
Turn recorded_turn(const Workload& workload, const TrafficKey& key, const Mosaic& mosaic,
                   const RecordedSession& session, int turn, std::uint64_t fresh);

// The prompt of `workload.turns[last]`, which has text. An empty tag leaves it as it is.
Prompt history_until(const Workload& workload, const TrafficKey& key, int last,
                     std::string_view tag);

// Seven digits.
std::string fresh_tag(std::uint64_t seed);

}  // namespace shakedown
