// For codec.cpp alone. These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(TrafficSettings, (), (session_header))
BOOST_DESCRIBE_STRUCT(WorkloadFacts, (), (name, digest, rows, text_rows, image_rows, task_rows,
    chat_only, tenants))
BOOST_DESCRIBE_STRUCT(Sizing, (), (tokens_per_word, overhead))
BOOST_DESCRIBE_STRUCT(Expectation, (), (match, value))
BOOST_DESCRIBE_STRUCT(Prompt, (), (line, messages, text, options, max_tokens, expected, schema,
    has_images, has_tools))
// clang-format on

}  // namespace shakedown
