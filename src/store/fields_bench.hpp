// For codec.cpp alone. These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(BenchRun, (), (shape, client))
// clang-format on

}  // namespace shakedown
