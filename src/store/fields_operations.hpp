// For codec.cpp alone. These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(OperationsSettings, (), (soak))
BOOST_DESCRIBE_STRUCT(OperationsNeeds, (), (availability))
BOOST_DESCRIBE_STRUCT(Deployment, (), (exec))
BOOST_DESCRIBE_STRUCT(Drill, (), (name, began, injected, ended))
BOOST_DESCRIBE_STRUCT(Repair, (), (command))
// clang-format on

}  // namespace shakedown
