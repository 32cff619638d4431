// A judged run without what users and models wrote, for someone who may not read that.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "evidence/evidence.hpp"
#include "judge/result.hpp"

namespace shakedown {

constexpr std::string_view left_out = "[left out]";

// Knows where a sentence of shakedown's begins to quote. Errors and logs count as quotations, since
// servers repeat prompts in them.
class Quotations {
 public:
  explicit Quotations(const Evidence& evidence);

  // Quoted text may hold any closing mark, so the rest of the sentence goes with it.
  void cut(std::string& sentence) const;

 private:
  void remember(std::string_view text);

  std::unordered_set<std::string> openings_;
};

// Judge first: the verdict needs the text. Afterwards both are fit only for the renderings.
void leave_text_out(Evidence& evidence, Result& result);

// The cost section tells a seller the most that the buyer would pay.
void leave_prices_out(Result& result);

}  // namespace shakedown
