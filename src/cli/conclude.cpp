#include "cli/conclude.hpp"

#include <unistd.h>

#include <cstdio>

#include "cli/command.hpp"
#include "io/files/files.hpp"
#include "io/progress.hpp"
#include "judge/judge.hpp"
#include "report/report.hpp"
#include "store/recorder.hpp"
#include "store/shareable.hpp"

namespace shakedown {
namespace {

struct RenderedFile {
  std::string_view name;
  std::string (*render)(const Evidence&, const Result&);
};

constexpr auto renderings = std::to_array<RenderedFile>({{"result.json", result_json},
                                                         {"report.html", html_report},
                                                         {"report.md", markdown_report},
                                                         {"junit.xml", junit_report}});

int publish(const std::filesystem::path& folder, const Evidence& evidence, const Result& result,
            const std::string& run_folder) {
  std::string last_line = "Report: " + printable((folder / "report.html").string());
  std::exception_ptr failure;
  try {
    for (const auto& [name, render] : renderings)
      write_file(folder / name, render(evidence, result));
  } catch (const DiskFull&) {
    failure = std::current_exception();
    last_line = "Once there is room, `shakedown judge` writes the report.";
  } catch (const UsageError& error) {
    // A read-only run can still be judged on screen, but --share has no purpose without its files.
    if (run_folder.empty()) throw;
    last_line =
        "No report was written, and any that lies there is from before: " + printable(error.what());
  }
  const bool color = is_terminal(STDOUT_FILENO) && std::getenv("NO_COLOR") == nullptr;
  const std::string text = terminal_report(evidence, result, color, run_folder) + last_line + "\n";
  // The files and the exit code carry the verdict even if nobody reads the output.
  std::ignore = std::fputs(text.c_str(), stdout);
  std::ignore = std::fflush(stdout);
  if (failure) std::rethrow_exception(failure);
  if (result.verdict == Verdict::qualified) return exit_code::success;
  return result.verdict == Verdict::not_qualified ? exit_code::not_qualified
                                                  : exit_code::inconclusive;
}

}  // namespace

std::string verdict_exit_codes() {
  return "Exit codes: 0 every candidate qualified, 1 one did not, 2 inconclusive.";
}

int conclude(const std::filesystem::path& folder, const Evidence& evidence) {
  Result result = judge(evidence);
  if (is_being_recorded(folder))
    result.notes.insert(result.notes.begin(), std::string(live_run_note));
  return publish(folder, evidence, result, folder.string());
}

int conclude_for_sharing(const std::filesystem::path& out, const Evidence& evidence,
                         bool with_prices) {
  std::error_code error;
  std::filesystem::create_directories(out, error);
  if (error) throw UsageError("--share", out.string() + ": " + error.message(), "Name a folder.");
  // The whole folder will be sent, so nothing else may lie in it.
  for (const auto& entry : std::filesystem::directory_iterator(out)) {
    if (!has_item(renderings, entry.path().filename().string(), &RenderedFile::name)) {
      throw UsageError("--share", entry.path().string() + " would be shared too",
                       "Name a new or empty folder.");
    }
  }
  Evidence shared = shareable(evidence);
  Result result = judge_for_sharing(shared, judge(evidence));
  if (!with_prices) leave_prices_out(result);
  return publish(out, shared, result, "");
}

}  // namespace shakedown
