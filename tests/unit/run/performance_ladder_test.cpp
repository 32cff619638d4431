#include "run/performance_ladder.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <functional>

#include "measure/load.hpp"
#include "measure/load_story.hpp"

namespace shakedown {
namespace {

using testing::ElementsAre;
using StepMaker = std::function<LoadStep(const StepOrder&)>;

StepMaker served_by(const QueueingServer& server) {
  return [server](const StepOrder& order) {
    return server.step(order.streams, order.fewest, order.confirms);
  };
}

std::vector<LoadStep> climbed(const Plan& plan, const StepMaker& make, bool shared = false) {
  std::vector<LoadStep> steps;
  while (const auto order = next_step(plan, shared, steps)) steps.push_back(make(*order));
  return steps;
}

// A confirmation is written as its negative.
std::vector<int> path_of(const std::vector<LoadStep>& steps) {
  std::vector<int> path;
  for (const LoadStep& step : steps) path.push_back(step.confirms ? -step.streams : step.streams);
  return path;
}

Plan quick_plan(std::optional<Duration> ttft_p99 = std::nullopt) {
  Plan plan{.quick = true};
  if (ttft_p99) plan.requirements.latencies = {{Latency::ttft, 99, *ttft_p99}};
  return plan;
}

TEST(LoadLadder, GoesOneStepPastThePeak) {
  EXPECT_THAT(path_of(climbed(quick_plan(), served_by({.slots = 8}))), ElementsAre(1, 3, 8, 24));
  EXPECT_THAT(path_of(climbed({}, served_by({.slots = 3}))), ElementsAre(1, 2, 3, 5, 8));
}

TEST(LoadLadder, RunsThePlansOwnValuesThroughAPlateau) {
  Plan plan = quick_plan();
  plan.workload.concurrency = {7, 2, 5};
  EXPECT_THAT(path_of(climbed(plan, served_by({.slots = 1}))), ElementsAre(2, 5, 7));
}

TEST(LoadLadder, ConfirmsTheBestStepThatKeepsTheLimit) {
  const std::vector<LoadStep> steps = climbed(quick_plan(150ms), served_by({}));
  EXPECT_THAT(path_of(steps), ElementsAre(1, 3, 8, -3));
  EXPECT_GE(latencies(steps.back(), Latency::ttft).size(), 299);
}

TEST(LoadLadder, StepsDownWhenAConfirmationFails) {
  const auto tiring = [](const StepOrder& order) {
    return served_by({.slots = order.confirms ? 3 : 8})(order);
  };
  EXPECT_THAT(path_of(climbed(quick_plan(150ms), tiring)), ElementsAre(1, 3, 8, 24, -8, -3));
}

TEST(LoadLadder, StopsAtAClearBreachOrADeath) {
  EXPECT_THAT(path_of(climbed(quick_plan(50ms), served_by({}))), ElementsAre(1));
  const auto dying = [](const StepOrder& order) {
    LoadStep step = served_by({})(order);
    if (order.streams == 3) step.death = Outage{};
    return step;
  };
  EXPECT_THAT(path_of(climbed(quick_plan(1s), dying)), ElementsAre(1, 3));
}

TEST(LoadLadder, LooksPastACliff) {
  const auto cliff = [](const StepOrder& order) {
    return served_by({.slots = 8, .token = order.streams == 3 ? 100ms : 10ms})(order);
  };
  EXPECT_THAT(path_of(climbed(quick_plan(), cliff)), ElementsAre(1, 3, 8, 24));
}

TEST(LoadLadder, RowsThatAreRefusedDoNotEndTheClimb) {
  const auto refusing = [](const StepOrder& order) {
    return failing_every(3, 400, served_by({.slots = 64})(order));
  };
  EXPECT_THAT(path_of(climbed(quick_plan(), refusing)), ElementsAre(1, 3, 8, 24, 64));
}

TEST(LoadLadder, ASlowServerGetsNoStepThatItCouldNotFinish) {
  const QueueingServer slow{.slots = 4, .prefill = 600ms, .token = 70ms, .tokens = 24};
  double seconds = 0;
  for (const LoadStep& step : climbed(quick_plan(60s), served_by(slow)))
    seconds += seconds_of(step);
  EXPECT_LT(seconds, 40);
}

TEST(LoadLadder, ASharedServerGetsLittle) {
  Plan plan = quick_plan(1s);
  plan.workload.concurrency = {64};
  EXPECT_THAT(path_of(climbed(plan, served_by({}), true)), ElementsAre(1, shared_streams));
}

}  // namespace
}  // namespace shakedown
