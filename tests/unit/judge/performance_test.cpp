#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "judge/result.hpp"
#include "measure/load_story.hpp"

namespace shakedown {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

struct PerformanceJudge : testing::Test {
  PerformanceJudge() {
    plan.reference = "old";
    plan.platforms = {{.name = "old"}, {.name = "new"}};
  }

  void limit_ttft(Duration limit) { plan.requirements.latencies = {{Latency::ttft, 99, limit}}; }
  void climb() { steps = {server.step(1, 16), server.step(4, 32), server.step(12, 48)}; }

  [[nodiscard]] PlatformResult judged() const {
    PlatformResult result;
    judge_performance(evidence, plan.platforms.back(), result);
    return result;
  }

  [[nodiscard]] Finding finding(std::string_view check) const {
    for (const Finding& each : judged().findings) {
      if (each.check == check) return each;
    }
    throw std::out_of_range(std::string(check));
  }

  [[nodiscard]] std::optional<Figure> figure(std::string_view id) const {
    for (const Figure& each : judged().figures) {
      if (each.metric.id == id) return each;
    }
    return std::nullopt;
  }

  Evidence evidence;
  Plan& plan = evidence.run.plan;
  std::vector<LoadStep>& steps = evidence.platforms["new"].steps;
  QueueingServer server;
};

TEST_F(PerformanceJudge, NoEvidenceDecidesNothing) {
  limit_ttft(1s);
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
  EXPECT_EQ(finding("errors").status, Status::inconclusive);
  EXPECT_TRUE(judged().figures.empty());
}

TEST_F(PerformanceJudge, WithoutLimitsCapacityIsThePeak) {
  climb();
  EXPECT_EQ(finding("errors").status, Status::pass);
  EXPECT_THAT(finding("errors").summary, HasSubstr("no latency or error limit was asked"));
  EXPECT_NEAR(figure("requests_per_s_at_slo").value().value, 20, 0.1);
  EXPECT_EQ(figure("concurrency_at_slo").value().value, 4);
  EXPECT_THAT(figure("requests_per_s_at_slo").value().note, Not(HasSubstr("at least")));
  steps.pop_back();
  EXPECT_THAT(figure("requests_per_s_at_slo").value().note, HasSubstr("at least"));
}

TEST_F(PerformanceJudge, AP99TakesEnoughRequests) {
  limit_ttft(150ms);
  climb();
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
  EXPECT_THAT(finding("ttft_p99").summary, HasSubstr("it takes 299"));
  steps.push_back(server.step(4, 4 + 298, true));
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
  steps.back() = server.step(4, 4 + 299, true);
  EXPECT_EQ(finding("ttft_p99").status, Status::pass);
}

TEST_F(PerformanceJudge, TooSlowEvenAloneFails) {
  limit_ttft(50ms);
  steps = {server.step(1, 4)};
  EXPECT_EQ(finding("ttft_p99").status, Status::fail);
  EXPECT_FALSE(figure("requests_per_s_at_slo"));
}

TEST_F(PerformanceJudge, OneSlowRequestIsNoClearBreach) {
  limit_ttft(150ms);
  steps = {server.step(1, 4)};
  steps[0].timings[2].first += 80ms;
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
}

TEST_F(PerformanceJudge, AFailedConfirmationStepsDown) {
  limit_ttft(150ms);
  climb();
  steps.push_back(QueueingServer{.slots = 2}.step(4, 320, true));
  steps.push_back(server.step(1, 320, true));
  EXPECT_EQ(finding("ttft_p99").status, Status::pass);
  EXPECT_NEAR(figure("requests_per_s_at_slo").value().value, 5, 0.1);
}

TEST_F(PerformanceJudge, AServerThatDoesNotStreamCannotPassALatency) {
  limit_ttft(10s);
  steps = {unstreamed(server.step(1, 400))};
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
  EXPECT_FALSE(figure("requests_per_s_at_slo"));
}

TEST_F(PerformanceJudge, ABusyClientBlamesNoServer) {
  limit_ttft(50ms);
  steps = {server.step(1, 40)};
  steps[0].client.cpu = 0.97;
  EXPECT_EQ(finding("ttft_p99").status, Status::inconclusive);
}

TEST_F(PerformanceJudge, FailuresAtEveryLoadFail) {
  steps = {failing_every(4, 500, server.step(1, 32))};
  EXPECT_EQ(finding("errors").status, Status::fail);
  EXPECT_THAT(finding("errors").summary, HasSubstr("HTTP 500"));
}

TEST_F(PerformanceJudge, AFewLuckyRequestsDoNotHideFailures) {
  steps = {server.step(1, 4), failing_every(4, 500, server.step(3, 32))};
  EXPECT_EQ(finding("errors").status, Status::inconclusive);
}

TEST_F(PerformanceJudge, SheddingPastCapacityIsNoFault) {
  climb();
  steps.back() = failing_every(2, 429, steps.back());
  EXPECT_EQ(finding("errors").status, Status::pass);
  EXPECT_THAT(judged().notes, Contains(HasSubstr("turned away")));
}

TEST_F(PerformanceJudge, AnErrorLimitNeedsABound) {
  plan.requirements.errors = 0.01;
  steps = {server.step(1, 100)};
  EXPECT_EQ(finding("errors").status, Status::inconclusive);
  steps = {server.step(1, 299)};
  EXPECT_EQ(finding("errors").status, Status::pass);
  plan.requirements.errors = 0;
  EXPECT_EQ(finding("errors").status, Status::pass);
  steps = {failing_every(299, 500, steps[0])};
  EXPECT_EQ(finding("errors").status, Status::fail);
}

TEST_F(PerformanceJudge, DeathFailsAtAnyLoad) {
  climb();
  steps.back().death = Outage{"the reply was cut short", "device fault"};
  EXPECT_EQ(finding("errors").status, Status::fail);
  EXPECT_EQ(finding("errors").log, "device fault");
}

TEST_F(PerformanceJudge, TheReferenceSettlesRefusedRows) {
  steps = {failing_every(4, 400, server.step(1, 32))};
  const auto control = [&](const Outcome& outcome) {
    for (int row = 3; row < 32; row += 4) evidence.platforms["old"].row_controls[row] = outcome;
    return finding("errors").status;
  };
  EXPECT_EQ(finding("errors").status, Status::inconclusive);
  EXPECT_EQ(control({Ending::http_error, 400}), Status::pass);
  EXPECT_EQ(control({Ending::abandoned, 200}), Status::fail);
}

TEST_F(PerformanceJudge, AWorkloadThatNobodyServesPassesNothing) {
  steps = {failing_every(1, 400, server.step(1, 4))};
  for (int row = 0; row < 4; ++row)
    evidence.platforms["old"].row_controls[row] = {Ending::http_error, 400};
  EXPECT_EQ(finding("errors").status, Status::inconclusive);
}

TEST_F(PerformanceJudge, ASharedServerHasNoCapacity) {
  plan.platforms.back().dedicated = false;
  climb();
  EXPECT_FALSE(figure("requests_per_s_at_slo"));
  EXPECT_TRUE(figure("ttft_p50_alone"));
}

TEST_F(PerformanceJudge, NamesACliffAndACollapse) {
  const QueueingServer slow{.token = 200ms};
  steps = {server.step(1, 16), slow.step(3, 12)};
  EXPECT_THAT(judged().notes, Contains(HasSubstr("collapses")));
  steps.push_back(server.step(8, 32));
  EXPECT_THAT(judged().notes, Contains(HasSubstr("cliff")));
}

TEST_F(PerformanceJudge, OneStallIsNoCollapse) {
  climb();
  for (Timing& timing : steps.back().timings) {
    for (Instant* time : {&timing.sent, &timing.first, &timing.last, &timing.ended})
      *time += *time > Instant(1050ms) ? 5s : 0s;
  }
  EXPECT_THAT(judged().notes, testing::IsEmpty());
}

TEST_F(PerformanceJudge, NotesUnequalWork) {
  climb();
  evidence.platforms["old"].steps = {QueueingServer{.tokens = 30}.step(1, 8)};
  EXPECT_THAT(judged().notes, Contains(HasSubstr("unequal work")));
}

TEST_F(PerformanceJudge, CostSaysWhatItAssumes) {
  constexpr std::string_view cost = "cost_per_million_output_tokens";
  climb();
  EXPECT_FALSE(figure(cost));
  plan.platforms.back().rental_per_hour = 7.92;
  EXPECT_NEAR(figure(cost).value().value, 10, 0.05);
  EXPECT_THAT(figure(cost).value().note, HasSubstr("one replica"));
  plan.workload.demand = 50;
  EXPECT_EQ(figure("replicas_for_demand").value().value, 3);
  EXPECT_THAT(figure(cost).value().note, HasSubstr("utilization is not set"));
  plan.economics.utilization = 0.5;
  EXPECT_NEAR(figure(cost).value().value, 24, 0.05);
}

}  // namespace
}  // namespace shakedown
