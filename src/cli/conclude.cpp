#include "cli/conclude.hpp"

#include <unistd.h>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "io/files.hpp"
#include "io/progress.hpp"
#include "judge/result.hpp"
#include "plan/read_plan.hpp"
#include "report/report.hpp"

namespace shakedown {

Plan load_plan(const std::string& file, bool need_workload) {
  constexpr std::size_t largest_plan = 4 << 20;
  const auto exists = [&](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored) ||
           (!need_workload && !path.ends_with("/evidence.sqlite"));
  };
  const auto read = [](const std::string& path, const std::string& where) {
    return decode_file(read_file(path, largest_plan, where), path);
  };
  return read_plan({read_file(file, largest_plan), file,
                    std::filesystem::absolute(file).parent_path(), exists, read});
}

int conclude(const std::filesystem::path& folder, const Evidence& evidence) {
  const Result result = judge(evidence);
  write_file(folder / "result.json", result_json(evidence, result));
  write_file(folder / "report.html", html_report(evidence, result));
  const bool color = is_terminal(STDOUT_FILENO) && std::getenv("NO_COLOR") == nullptr;
  const std::string text = terminal_report(evidence, result, color) +
                           "Report: " + printable((folder / "report.html").string()) + "\n";
  // The files and the exit code carry the verdict even if nobody reads the output.
  std::ignore = std::fputs(text.c_str(), stdout);
  std::ignore = std::fflush(stdout);
  if (result.verdict == Verdict::qualified) return exit_code::success;
  return result.verdict == Verdict::not_qualified ? exit_code::not_qualified
                                                  : exit_code::inconclusive;
}

}  // namespace shakedown
