#include <gmock/gmock.h>

#include "report/example_run.hpp"
#include "report/report.hpp"

namespace shakedown::report_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Junit, IsGreenOnlyIfEveryCandidateQualified) {
  ExampleRun run;
  const auto totals = [&] {
    const std::string xml = junit_report(run.evidence, run.result);
    return xml.substr(0, xml.find("<testsuite "));
  };
  EXPECT_THAT(totals(), HasSubstr(R"(failures="2" errors="1")"));
  run.faulty().findings.pop_back();
  run.faulty().verdict = Verdict::inconclusive;
  EXPECT_THAT(totals(), HasSubstr(R"(failures="0" errors="2")"));
  run.result.platforms.pop_back();
  EXPECT_THAT(totals(), HasSubstr(R"(failures="0" errors="0")"));
  run.result.platforms.pop_back();
  EXPECT_THAT(totals(), HasSubstr(R"(tests="1" failures="0" errors="1")"));
}

TEST(Junit, TwoFindingsOfOneNameStayApart) {
  ExampleRun run;
  run.faulty().findings.back().check = "alone";
  EXPECT_THAT(junit_report(run.evidence, run.result), HasSubstr(R"x(name="alone (2)"><failure)x"));
}

TEST(Markdown, GivesVerdictsReasonsAndGaps) {
  const ExampleRun run;
  EXPECT_THAT(
      markdown_report(run.evidence, run.result),
      AllOf(HasSubstr("### sound: qualified\n\nQualified for numerics and speed"),
            HasSubstr("fail: right alone, wrong under load\n  - Next: Turn graph mode off."),
            HasSubstr("### Not examined\n\n- All: training; storage\n")));
}

TEST(Markdown, ForeignTextMakesNoMarkupAndCallsNobody) {
  ExampleRun run;
  run.faulty().findings.back().summary = "_a_ b_c <i>|\n# @me #12 www.x.org http://x";
  EXPECT_THAT(markdown_report(run.evidence, run.result),
              HasSubstr(R"(\_a\_ b_c \<i\>\|\\n\# @&#8203;me \#&#8203;12 www&#8203;.x.org )"
                        "http:&#8203;//x\n"));
}

TEST(Markdown, FitsInACommentAndKeepsEveryVerdict) {
  ExampleRun run;
  for (int i = 0; i < 40; ++i) {
    run.add_platform("extra" + std::to_string(i), Verdict::not_qualified, 2);
    run.result.platforms.back().findings.resize(30, {.summary = std::string(900, '*')});
  }
  const std::string text = markdown_report(run.evidence, run.result);
  EXPECT_LT(text.size(), 65536U);
  EXPECT_THAT(text, AllOf(HasSubstr("| extra39 | \u274c Not qualified |"), HasSubstr("cut for")));
}

}  // namespace
}  // namespace shakedown::report_test
