// For codec.cpp alone. These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(MonitoringSettings, (), (period))
BOOST_DESCRIBE_STRUCT(MonitoringNeeds, (), (unexplained_failures))
BOOST_DESCRIBE_STRUCT(Sources, (), (telemetry))
BOOST_DESCRIBE_STRUCT(TelemetryColumn, (), (quantity, values))
BOOST_DESCRIBE_STRUCT(TelemetrySubject, (), (subject, id, model, columns))
BOOST_DESCRIBE_STRUCT(FailedLook, (), (at, error))
BOOST_DESCRIBE_STRUCT(TelemetrySample, (), (source, formats, looks, subjects, failures, raw))
BOOST_DESCRIBE_STRUCT(LogEvent, (), (source, at, line, count, earlier, error, offset))
// clang-format on

}  // namespace shakedown
