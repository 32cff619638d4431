#include "cli/interim.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "cli/conclude.hpp"
#include "io/clock.hpp"
#include "io/files/files.hpp"
#include "io/progress.hpp"
#include "judge/judge.hpp"
#include "render/wording.hpp"
#include "report/report.hpp"

namespace shakedown {
namespace {

// A short run needs no news before its verdict.
constexpr Duration shortest_interval = 5s;

struct InterimReporter {
  std::filesystem::path folder;
  Instant due = now() + shortest_interval;
  std::set<std::string> announced;

  // More evidence may still undo a pass, until its stage is finished.
  void announce(const Evidence& evidence, const PlatformResult& platform) {
    for (const Finding& finding : platform.findings) {
      const bool failed = finding.status == Status::fail;
      const bool passed = finding.status == Status::pass && !is_terminal(STDERR_FILENO) &&
                          evidence.of(platform.name).finished.contains(finding.stage);
      const std::string news = fmt::format("{}: {} {}", platform.name, failed ? "failed" : "passed",
                                           finding_name(finding));
      if ((failed || passed) && announced.insert(news).second) say(news);
    }
  }

  void operator()(const Evidence& evidence) {
    const Instant began = now();
    if (began < due) return;
    Result result = judge(evidence);
    result.notes.insert(result.notes.begin(), std::string(live_run_note));
    result.verdict = std::max(result.verdict, Verdict::inconclusive);
    for (PlatformResult& platform : result.platforms) {
      if (!platform.verdict) continue;
      // Nothing qualifies before the closing fingerprint.
      platform.verdict = std::max(*platform.verdict, Verdict::inconclusive);
      announce(evidence, platform);
    }
    try {
      write_file(folder / "report.html", html_report(evidence, result));
    } catch (const std::runtime_error& error) {
      say(fmt::format("The report so far was not written: {}", error.what()));
    }
    due = now() + std::max<Duration>(shortest_interval, 20 * (now() - began));
  }
};

}  // namespace

std::function<void(const Evidence&)> interim_reporter(std::filesystem::path folder) {
  return InterimReporter{std::move(folder)};
}

}  // namespace shakedown
