// What happens to a request before it queues: the faults that refuse or rewrite it, and the limit
// on its length.
#pragma once

#include <vector>

#include "sim/job.hpp"

namespace shakedown::sim {

std::vector<Feature> features_used(const Job& job, const Settings& settings, int cached_tokens);

// Throws Refusal.
void admit(Job& job, const Settings& settings, const Situation& now);

}  // namespace shakedown::sim
