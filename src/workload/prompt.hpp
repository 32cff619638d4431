#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"

namespace shakedown {

enum class Match { exact, number, choice, pattern, json, tool };
constexpr auto names_of(Match /*tag*/) {
  return std::to_array<std::string_view>({"exact", "number", "choice", "pattern", "json", "tool"});
}

struct Expectation {
  Match match = Match::exact;
  std::string value;  // JSON for `json` and `tool`.
};

struct Prompt {
  int line = 0;          // In the workload's file; 0 for a prompt that shakedown made.
  std::string messages;  // A JSON array in the chat API's form.
  std::string text;      // For the completions API; empty if only chat can carry the prompt.
  std::string options;   // A JSON object with the row's tools and response format, or empty.
  std::optional<int> max_tokens;
  std::optional<Expectation> expected;
  std::string schema;  // The JSON Schema that the answer must fit, or empty.
  bool has_images = false;
  bool has_tools = false;
};

Prompt plain_prompt(std::string_view text);

// Equal for two prompts that give the model the same input.
std::string identity(const Prompt& prompt);

// The last thing that the user said, for showing a prompt in a report.
std::string last_words(const Prompt& prompt);

// Puts a tag before the first user message, so that no cache has seen the prompt. A system
// message stays shared, as it is in production.
Prompt freshened(Prompt prompt, std::string_view tag);

// A chat content part that carries an image file's bytes.
std::string image_url(std::string_view bytes);

}  // namespace shakedown
