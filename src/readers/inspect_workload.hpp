#pragma once

#include "readers/inspection.hpp"
#include "workload/read_workload.hpp"

namespace shakedown {

Inspection inspect_workload(const WorkloadFile& file);

}  // namespace shakedown
