#pragma once

#include <optional>

#include "evidence/exchange.hpp"

namespace shakedown {

// When the first output arrived that a user would take for the answer: a tool call, or text that is
// neither blank nor thinking. A server without a reasoning parser leaves the thinking in the text,
// between tags, and must read the same as one with.
std::optional<Instant> answer_start(const Exchange& exchange);

}  // namespace shakedown
