#include "cost/rental.hpp"

#include <algorithm>
#include <cmath>

namespace shakedown {
namespace {

std::optional<double> per_million(double price_per_hour, double tokens_per_s) {
  if (tokens_per_s <= 0) return std::nullopt;
  return price_per_hour / (tokens_per_s * 3600) * 1e6;
}

}  // namespace

double replicas_for(double demand, double capacity) {
  // A rounding error in the quotient must not buy a replica.
  return std::max(1.0, std::ceil((demand / capacity) - 1e-9));
}

std::optional<double> cost_per_million_at_capacity(const Replica& replica) {
  return per_million(replica.rental_per_hour, replica.output_tokens_per_s);
}

std::optional<double> cost_per_million_for_demand(const Replica& replica, double demand,
                                                  double utilization) {
  if (replica.requests_per_s <= 0) return std::nullopt;
  const double answer_tokens = replica.output_tokens_per_s / replica.requests_per_s;
  return per_million(replicas_for(demand, replica.requests_per_s) * replica.rental_per_hour,
                     demand * utilization * answer_tokens);
}

}  // namespace shakedown
