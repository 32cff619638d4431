#pragma once

#include <vector>

#include "evidence/exchange.hpp"

namespace boost::json {
class value;
}

namespace shakedown {

// A choice's `logprobs`, as chat's list of objects or as the older parallel arrays, with the ids
// from its `token_ids` where it has them.
std::vector<Pick> read_picks(const boost::json::value& choice);

// The last `wanted` entries of vLLM's `prompt_logprobs`.
std::vector<Pick> read_prompt_picks(const boost::json::value& list, std::size_t wanted);

}  // namespace shakedown
