#include <gtest/gtest.h>

#include "stages/correctness/traffic/sample.hpp"

namespace shakedown::correctness {
namespace {

TEST(Population, IsTheLoadThatCanStillBeHadUnderAQuota) {
  PlatformEvidence own;
  add(own, Screening{.answers = std::vector(29, TrafficLabel{.streams = 8})});
  add(own,
      Screening{.extra = {.streams = 13}, .answers = std::vector(96, TrafficLabel{.streams = 2})});
  EXPECT_EQ(population_of(own).streams, 8);

  add(own, Interruption{.kind = Disturbance::quota, .paced_to = 13});
  EXPECT_EQ(population_of(own).streams, 2);
}

}  // namespace
}  // namespace shakedown::correctness
