// How far a verdict reaches.
#pragma once

#include <string>
#include <vector>

#include "judge/result.hpp"

namespace shakedown {

// What a pass would vouch for: "numerics", "latency".
std::vector<std::string> claims_of(const Plan& plan, const PlatformResult& result);

// "for numerics only, on built-in prompts".
std::string scope_of(const Evidence& evidence, const Platform& platform,
                     const PlatformResult& result);

// Whether it is required and was not judged. That takes a visit to the server, which the stages
// that ran may not have needed.
bool lacks_observability(const Plan& plan, const PlatformResult& result);

}  // namespace shakedown
