// These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(Usage, (), (prompt_tokens, output_tokens, cached_tokens, first_chunk_tokens))
BOOST_DESCRIBE_STRUCT(HostState, (), (governor, cores, file_limit))
BOOST_DESCRIBE_STRUCT(ClientHealth, (), (cpu, peak_open, mean_open, starved, scheduled, span,
    requests, lost, lag_p50, lag_p99, lag_max, idle, longest_stall, stalled, merged,
    blurred, longest_blur, host))
// clang-format on

}  // namespace shakedown
