#include "cost/rental.hpp"

#include <gtest/gtest.h>

namespace shakedown {
namespace {

constexpr Replica rented{.requests_per_s = 10, .output_tokens_per_s = 1000, .rental_per_hour = 18};

TEST(Rental, ReplicasRoundUp) {
  EXPECT_EQ(replicas_for(41, 10), 5);
  EXPECT_EQ(replicas_for(0.1, 10), 1);
  EXPECT_EQ(replicas_for(2.1, 0.7), 3);
}

TEST(Rental, AFullReplicaSpreadsItsPriceOverAllItsTokens) {
  EXPECT_DOUBLE_EQ(cost_per_million_at_capacity(rented).value(), 5);
}

TEST(Rental, IdleCapacityIsPaidFor) {
  EXPECT_DOUBLE_EQ(cost_per_million_for_demand(rented, 40, 1).value(), 5);
  EXPECT_DOUBLE_EQ(cost_per_million_for_demand(rented, 40, 0.5).value(), 10);
  EXPECT_DOUBLE_EQ(cost_per_million_for_demand(rented, 25, 1).value(), 6);
}

TEST(Rental, NoTokensHaveNoPrice) {
  EXPECT_FALSE(cost_per_million_at_capacity({.rental_per_hour = 18}));
  EXPECT_FALSE(cost_per_million_for_demand(rented, 40, 0));
}

}  // namespace
}  // namespace shakedown
