#include "workload/read_workload.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/json/parser.hpp>
#include <filesystem>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace shakedown {
namespace {

// Walks JSON values that follow one another, in an array or not, and knows the line of each.
class JsonRows {
 public:
  JsonRows(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file_, line_); }

  bool at_end() {
    consume(rest_.substr(0, rest_.find_first_not_of(" \t\n")));
    return rest_.empty();
  }

  bool take(char mark) {
    if (at_end() || rest_.front() != mark) return false;
    consume(rest_.substr(0, 1));
    return true;
  }

  // The next value's text. The caller consumes it once it has no complaint about this line.
  std::string_view peek() {
    json::parse_options options;
    options.max_depth = 100;
    json::parser parser({}, options);
    json::error_code error;
    const std::size_t size = parser.write_some(rest_, error);
    if (error) {
      throw UsageError(where(), "the row that starts here is not JSON: " + error.message(),
                       "Look for a missing quote, comma or brace.");
    }
    return rest_.substr(0, size);
  }

  void consume(std::string_view part) {
    line_ += static_cast<int>(std::ranges::count(part, '\n'));
    rest_.remove_prefix(part.size());
  }

 private:
  std::string_view rest_;
  std::string file_;
  int line_ = 1;
};

std::vector<Prompt> read_json(std::string_view text, const std::string& file,
                              const ReadFile& read_file) {
  std::vector<Prompt> prompts;
  JsonRows rows(text, file);
  bool open = rows.take('[');
  const bool array = open;
  while (!rows.at_end()) {
    if (open && rows.take(']')) {
      open = false;
      continue;
    }
    if (array && !open) {
      throw UsageError(rows.where(), "there is more after the list's end",
                       "Keep one list of rows.");
    }
    const std::string_view row = rows.peek();
    prompts.push_back(read_row(row, rows.where(), read_file));
    prompts.back().line = rows.line();
    rows.consume(row);
    rows.take(',');
  }
  if (open) throw UsageError(rows.where(), "the list never ends", "Is the file cut short?");
  return prompts;
}

std::vector<Prompt> read_lines(std::string_view text) {
  std::vector<Prompt> prompts;
  int line = 0;
  for (const std::string& row : split(text, '\n')) {
    ++line;
    if (trim(row).empty()) continue;
    prompts.push_back(plain_prompt(trim(row)));
    prompts.back().line = line;
  }
  return prompts;
}

}  // namespace

Workload read_workload(std::string_view bytes, const std::string& file, const ReadFile& read_file) {
  const std::string extension = lowercase(std::filesystem::path(file).extension().string());
  if (extension == ".csv" || extension == ".tsv" || extension == ".xlsx" ||
      extension == ".parquet") {
    throw UsageError(file, "tables are not read as workloads",
                     R"(Save it as JSON Lines, with a row like {"prompt": "..."}.)");
  }
  const std::string text = decode_file(bytes, file);
  const bool is_json = extension == ".json" || extension == ".jsonl" || extension == ".ndjson" ||
                       trim(text).starts_with('{') ||
                       (trim(text).starts_with('[') && parse_json(text));
  Workload workload{std::filesystem::path(file).filename(),
                    is_json ? read_json(text, file, read_file) : read_lines(text)};
  if (workload.rows.empty()) {
    throw UsageError(file, "there are no prompts in this file",
                     "Add some, or leave the workload out to use the built-in prompts.");
  }
  return workload;
}

}  // namespace shakedown
