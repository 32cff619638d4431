#pragma once

#include <span>
#include <vector>

namespace shakedown {

// The level at which Holm's procedure tests each p-value, for a chance of `alpha` that any true
// hypothesis is rejected. A hypothesis is rejected when its p-value is below its level.
std::vector<double> holm_levels(std::span<const double> p_values, double alpha);

// The exact two-sided p-value of McNemar's test, from the pairs that disagree each way.
double sign_test(int one_way, int other_way);

}  // namespace shakedown
