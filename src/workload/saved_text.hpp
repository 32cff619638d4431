#pragma once

#include <string>
#include <string_view>

namespace shakedown {

struct SavedText {
  std::string text;  // UTF-8, with "\n" for every line end.
  bool was_windows_1252 = false;
};

// Throws UsageError for what is not text, and names its format where it can.
SavedText saved_text(std::string_view bytes, const std::string& file);

}  // namespace shakedown
