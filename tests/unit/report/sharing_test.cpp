#include "report/sharing.hpp"

#include <gmock/gmock.h>

#include "report/example_run.hpp"
#include "report/report.hpp"

namespace shakedown::report_test {
namespace {

std::string after_cut(std::string sentence) {
  Quotations(ExampleRun{}.evidence).cut(sentence);
  return sentence;
}

TEST(Sharing, EveryKindOfErrorLosesItsText) {
  for (const Ending ending : all_of_enum<Ending>()) {
    if (ending == Ending::ok) continue;
    EXPECT_EQ(after_cut("2 failed (" + describe(Outcome{ending, 500, "\xff) private"}) + ")"),
              "2 failed (" + describe(Outcome{ending, 500, std::string(left_out)}));
  }
}

TEST(Sharing, AQuotationEndsTheSentence) {
  EXPECT_EQ(after_cut(R"(it said "a" private "b")"), "it said [left out]");
  EXPECT_EQ(after_cut("a log says: private"), "a log says: [left out]");
  EXPECT_EQ(after_cut("right alone: drift 0.01, HTTP 400"), "right alone: drift 0.01, HTTP 400");
}

TEST(Sharing, AKnownPromptGoesEvenWithoutAMark) {
  EXPECT_EQ(after_cut("wrong on What is the capital of Fr..."), "wrong on [left out]");
}

TEST(Sharing, NoRenderingKeepsAnswersErrorsOrLogs) {
  ExampleRun run;
  const std::string error = describe(Outcome{Ending::http_error, 400, "private"});
  PlatformResult& faulty = run.faulty();
  faulty.findings.back().summary += ": " + error;
  faulty.findings.back().log = "private";
  faulty.notes = {error};
  faulty.performance.context = {{.failure = error}};
  faulty.operations.incidents = {{"kill", error}};
  faulty.operations.drills = {{.name = "kill", .summary = error}};
  faulty.background.traits = {{.name = "driver", .value = "private", .failed = true}};
  run.evidence.platforms["faulty"].imported = {{.failure = "private"}};
  faulty.monitoring.scorecard = {{}};
  faulty.monitoring.logs = {{.line = "private"}};
  faulty.monitoring.drills = {{.signals = {"a log says: private"}}};
  faulty.monitoring.failures = {{.what = error, .hints = {"a log says: private"}}};
  run.evidence.platforms["faulty"].features[Feature::tools].detail = R"(it said "private")";
  run.evidence.run.plan.platforms.back().extra_body = R"({"system":"a \"private\" x","api":"v2"})";

  leave_text_out(run.evidence, run.result);
  for (const auto render : {html_report, result_json, markdown_report, junit_report}) {
    const std::string text = render(run.evidence, run.result);
    EXPECT_THAT(text, testing::HasSubstr("wrong under load: HTTP 400: "));
    for (const char* word : {"private", "France", "Lyon"}) EXPECT_EQ(occurrences(text, word), 0);
  }
  EXPECT_EQ(run.evidence.plan().platforms.back().extra_body,
            R"({"system":"[left out]","api":"v2"})");
}

}  // namespace
}  // namespace shakedown::report_test
