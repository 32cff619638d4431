// What tokens cost on rented replicas.
#pragma once

#include <optional>

namespace shakedown {

// What one replica serves within the limits.
struct Replica {
  double requests_per_s = 0;
  double output_tokens_per_s = 0;
  double rental_per_hour = 0;
};

// Both are requests per second, and `capacity` is above zero.
double replicas_for(double demand, double capacity);

// One replica that is always full. Nothing if it makes no tokens.
std::optional<double> cost_per_million_at_capacity(const Replica& replica);

// Enough replicas for the peak `demand`, paid for all day, and used at `utilization` of that peak.
std::optional<double> cost_per_million_for_demand(const Replica& replica, double demand,
                                                  double utilization);

}  // namespace shakedown
