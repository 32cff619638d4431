// The correctness stage's observations: what a platform said, and what the reference made of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evidence/exchange.hpp"
#include "plan/plan.hpp"
#include "workload/prompt.hpp"

namespace shakedown {

enum class Condition {
  alone,
  under_load,
  long_prompts,
  block_boundaries,
  late_in_answer,
  warm_cache,
  images,
  logprobs_off,
  isolation,
  sampled,
  task
};
constexpr auto names_of(Condition /*tag*/) {
  return std::to_array<std::string_view>({"alone", "under_load", "long_prompts", "block_boundaries",
                                          "late_in_answer", "warm_cache", "images", "logprobs_off",
                                          "isolation", "sampled", "task"});
}

// Answers are cut at this length: more prompts tell more than longer answers do.
constexpr int short_answer_tokens = 32;

// One question put to a platform.
struct Case {
  Condition condition = Condition::alone;
  int streams = 1;
  int length = 0;  // The prompt tokens aimed at, where the condition sets them.
  Prompt prompt;
  int max_tokens = short_answer_tokens;
  bool logprobs = true;
  std::string code_word;
  bool warm = false;  // The platform has just seen the start of this prompt.
};

struct Position {
  Token token;             // The logprob is the reference's; absent if it is not known exactly.
  std::vector<Token> top;  // The reference's. Empty if it gave none here.
  // Where token boundaries had to be inferred: the logprob of another token that fits the text.
  std::optional<double> alternative;
  std::vector<Token> own_top;  // The scored platform's, if it gave logprobs.
  Part part = Part::answer;
  bool is_end = false;  // The choice to stop.
};

struct Score {
  Level level = Level::text_agreement;
  bool from_stored_run = false;
  std::vector<Position> positions;
  std::array<int, 3> bytes{};        // What there was to score, by Part.
  std::optional<int> prompt_tokens;  // The reference's count.
  bool reference_failed = false;
  bool reference_refused = false;  // It failed for the content alone. That is not stored.
  std::string problem;             // Why scoring ended early, if it did.
};

struct Answer {
  int number = 0;  // Unique within a platform.
  Case asked;
  Outcome outcome;
  Reply reply;
  std::vector<int> chunk_bytes;  // How the answer's text was divided in the stream.
  std::optional<Score> score;
  // Where the server turned some of the batch away: how many it served at once.
  std::optional<int> admitted_streams;
};

// Equal for a case and the reference's try at it.
std::string identity(const Case& asked);

Answer answer_to(const Case& asked, const Exchange& exchange);

}  // namespace shakedown
