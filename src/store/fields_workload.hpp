// These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(Length, (), (low, high, deviation))
BOOST_DESCRIBE_STRUCT(Images, (), (count, width, height))
BOOST_DESCRIBE_STRUCT(Synthetic, (), (input_tokens, output_tokens, prefix_tokens, prefixes,
    forces_length, images, turns, turn_tokens, tool_result_tokens, pause))
BOOST_DESCRIBE_STRUCT(TenantSettings, (), (name, weight, file, synthetic, headers))
BOOST_DESCRIBE_STRUCT(TrafficSettings, (), (session_header, synthetic, tenants, fresh_prefixes,
    forces_length, conversations, pause, block_tokens, time_unit_s))
BOOST_DESCRIBE_STRUCT(WorkloadFacts, (), (name, digest, rows, text_rows, image_rows, task_rows,
    chat_only, tenants, requests, lengths_only))
BOOST_DESCRIBE_STRUCT(Sizing, (), (tokens_per_word, overhead, lexicon, turn_overhead,
    tool_overhead, call_overhead))
BOOST_DESCRIBE_STRUCT(Expectation, (), (match, value))
BOOST_DESCRIBE_STRUCT(Prompt, (), (line, messages, text, options, max_tokens, expected, schema,
    has_images, has_tools))
// clang-format on

}  // namespace shakedown
