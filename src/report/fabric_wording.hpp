#pragma once

#include <string>

#include "judge/result.hpp"

namespace shakedown {

// For the terminal. Empty if the platform has no figure of its fabric.
std::string fabric_sentence(const PlatformResult& platform);

}  // namespace shakedown
