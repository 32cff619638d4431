// These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(Shape, (), (arrivals, streams, rate, burstiness, speed))
BOOST_DESCRIBE_STRUCT(LoadSettings, (), (arrivals, burstiness, rates, speeds, warm_up, time_budget,
    context_ladder))
BOOST_DESCRIBE_STRUCT(LoadStep, (), (shape, purpose, warm_up, cut_short, repeats, client, death,
    unsent_sessions))
// clang-format on

}  // namespace shakedown
