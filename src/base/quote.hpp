// Text that a model, a server or a device wrote, within one of shakedown's sentences.
#pragma once

#include <string>
#include <string_view>

namespace shakedown {

constexpr std::string_view left_out_mark = "[left out]";

// In double quotes; or the mark, while a QuotesLeftOut lives on this thread.
std::string quoted_text(std::string_view text);

// A verdict needs the answers and the agent's output themselves, so a copy for sharing is judged
// with them, under one of these.
class QuotesLeftOut {
 public:
  QuotesLeftOut();
  ~QuotesLeftOut();
  QuotesLeftOut(const QuotesLeftOut&) = delete;
  QuotesLeftOut& operator=(const QuotesLeftOut&) = delete;
};

}  // namespace shakedown
