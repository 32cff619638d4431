#pragma once

#include <optional>

#include "evidence/exchange.hpp"

namespace boost::json {
class value;
}

namespace shakedown {

// Takes in the counts that one event, or a whole reply, gives. Later ones replace earlier ones.
void read_usage(const boost::json::value& message, Usage& usage);

// The tokens generated up to and including this event, if it says.
std::optional<int> tokens_so_far(const boost::json::value& message);

}  // namespace shakedown
