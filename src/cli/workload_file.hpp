#pragma once

#include "plan/plan.hpp"
#include "workload/workload.hpp"

namespace shakedown {

// Reads the files that the settings name. Throws UsageError.
Workload load_workload(const WorkloadSettings& settings);

}  // namespace shakedown
