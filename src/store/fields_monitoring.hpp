// For codec.cpp alone. These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(MonitoringSettings, (), (period))
BOOST_DESCRIBE_STRUCT(MonitoringNeeds, (), (unexplained_failures))
BOOST_DESCRIBE_STRUCT(Sources, (), (telemetry))
BOOST_DESCRIBE_STRUCT(TelemetrySample, (), (source, at))
BOOST_DESCRIBE_STRUCT(LogEvent, (), (line, at))
// clang-format on

}  // namespace shakedown
