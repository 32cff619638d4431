#pragma once

#include <optional>

#include "base/names.hpp"

namespace shakedown {

// The word lists that synthetic text is drawn from, most varied first.
enum class Lexicon { wide, basic, two_letter };
constexpr auto names_of(Lexicon /*tag*/) {
  return std::to_array<std::string_view>({"wide", "basic", "two_letter"});
}

// What a server makes of synthetic text, by its own count.
struct Sizing {
  double tokens_per_word = 1;
  int overhead = 0;  // The template's tokens around one message.
  Lexicon lexicon = Lexicon::basic;
  // What the template adds for each of these, where that was measured.
  std::optional<int> turn_overhead;  // An answer and the user's next message.
  std::optional<int> tool_overhead;  // The synthetic tool's definition.
  std::optional<int> call_overhead;  // A call of it and its result.
};

}  // namespace shakedown
