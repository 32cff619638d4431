// Limits and prices are opinions about the evidence. How it was gathered stays as recorded.
#pragma once

#include <string>

#include "evidence/evidence.hpp"

namespace shakedown {

// Takes the requirements, demand and prices of the plan in `file`. Throws UsageError if that plan
// has other platforms, other models or another workload than the run.
void take_terms(const std::string& file, Evidence& evidence);

}  // namespace shakedown
