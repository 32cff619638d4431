#pragma once

#include <optional>

#include "protocol/generation.hpp"
#include "workload/sizing.hpp"

namespace shakedown {

// From a few small requests. Nothing if they failed, or the server doesn't count its prompts.
std::optional<Sizing> learn_sizing(const Link& link);

}  // namespace shakedown
