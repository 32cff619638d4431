#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace shakedown::sim {

// Remembers which prompts began alike, in blocks of 16 tokens. It saves no time.
class PrefixCache {
 public:
  // Adds the prompt, and returns how many of its tokens were there. The last is never among them.
  int admit(const std::vector<int>& prompt, std::string_view salt);

 private:
  std::unordered_set<std::uint64_t> blocks_;
};

}  // namespace shakedown::sim
