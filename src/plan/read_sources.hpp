// A platform's `telemetry` and `logs`.
#pragma once

#include <vector>

#include "plan/field.hpp"
#include "plan/plan.hpp"

namespace shakedown {

std::vector<Source> read_telemetry_sources(const Field& field, const Plan& plan);
std::vector<Source> read_log_sources(const Field& field);

// Whether an entry is written with keys, and not as one value.
bool is_keyed(const Field& field);

}  // namespace shakedown
