#include "measure/load.hpp"

#include <gtest/gtest.h>
#include <cmath>

#include "measure/load_story.hpp"

namespace shakedown {
namespace {

TEST(Load, TimesTheFirstTokenAndThoseAfterIt) {
  const LoadMeasure measure = measure_load(QueueingServer{}.step(1, 5));
  EXPECT_NEAR(measure.ttft.value().p50, 0.1, 1e-6);
  EXPECT_NEAR(measure.tpot.value().p99, 0.01, 1e-6);
  EXPECT_NEAR(measure.requests_per_s.value(), 5, 1e-3);
  EXPECT_NEAR(measure.output_tokens_per_s.value(), 55, 1e-2);
}

TEST(Load, TokensInTheFirstChunkDoNotFlatterTheRest) {
  LoadStep step = QueueingServer{}.step(1, 3);
  for (Timing& timing : step.timings) timing.usage.output_tokens = 4 * timing.chunks;
  EXPECT_NEAR(measure_load(step).tpot.value().p50, 0.0025, 1e-6);
}

TEST(Load, ThroughputDoesNotDependOnTheLengthOfTheStep) {
  for (const int streams : {3, 4, 6, 24}) {
    for (int requests = 2 * streams; requests <= 5 * streams; ++requests) {
      const double truth = 5.0 * std::min(streams, 4);
      const LoadMeasure measure = measure_load(QueueingServer{}.step(streams, requests));
      EXPECT_NEAR(measure.requests_per_s.value(), truth, 0.1 * truth) << streams << " " << requests;
    }
  }
}

TEST(Load, RepliesThatEndInBatchesDoNotFlatterThroughput) {
  const LoadStep step = unstreamed(QueueingServer{.slots = 8}.step(8, 20));
  EXPECT_NEAR(measure_load(step).requests_per_s.value(), 40, 1);
}

TEST(Load, FailuresAreInfinitelySlowAndServeNothing) {
  const LoadMeasure measure = measure_load(failing_every(5, 500, QueueingServer{}.step(1, 20)));
  EXPECT_EQ(measure.failed, 4);
  EXPECT_NEAR(measure.ttft.value().p50, 0.1, 1e-6);
  EXPECT_TRUE(std::isinf(measure.ttft.value().p90));
  EXPECT_TRUE(std::isinf(measure.tpot.value().p90));
  EXPECT_NEAR(measure.requests_per_s.value(), 4, 1e-3);
}

TEST(Load, AFailureInTheOpeningBurstStillCounts) {
  LoadStep step = QueueingServer{}.step(4, 16);
  step.timings.front().outcome.ending = Ending::cut;
  EXPECT_TRUE(std::isinf(latencies(step, Latency::ttft).back()));
}

TEST(Load, AServerThatDoesNotStreamHasNoLatencies) {
  const LoadMeasure measure = measure_load(unstreamed(QueueingServer{}.step(1, 5)));
  EXPECT_FALSE(measure.ttft);
  EXPECT_FALSE(measure.tpot);
  EXPECT_TRUE(measure.requests_per_s);
}

TEST(Load, ABufferedStreamHasNoTimePerToken) {
  const LoadMeasure measure = measure_load(QueueingServer{.token = 1us}.step(1, 5));
  EXPECT_TRUE(measure.ttft);
  EXPECT_FALSE(measure.tpot);
  EXPECT_TRUE(measure_load(QueueingServer{.prefill = 1ms, .token = 1us}.step(1, 5)).tpot);
}

TEST(Load, ChunksAreNeverCountedAsTokens) {
  LoadStep step = QueueingServer{}.step(1, 5);
  for (Timing& timing : step.timings) timing.usage = {};
  const LoadMeasure measure = measure_load(step);
  EXPECT_FALSE(measure.output_tokens_per_s);
  EXPECT_FALSE(measure.tpot);
  EXPECT_TRUE(measure.ttft);
}

TEST(Load, NothingServedIsNotARateOfZero) {
  EXPECT_FALSE(measure_load({}).requests_per_s);
  EXPECT_FALSE(measure_load(failing_every(1, 500, QueueingServer{}.step(2, 8))).requests_per_s);
}

}  // namespace
}  // namespace shakedown
