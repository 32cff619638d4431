// The parsers that are fuzzed. A new one is a function, a row in targets.cpp and a folder of seeds.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shakedown {

struct FuzzTarget {
  std::string_view name;  // Of its folder under seeds/.
  // Whether the parser took the input. It may refuse with UsageError; any other exception is a bug.
  bool (*read)(std::string_view bytes);
};

std::span<const FuzzTarget> fuzz_targets();

// As `read`, with false for a refusal that has a cause and a fix.
bool accepts(const FuzzTarget& target, std::string_view bytes);

}  // namespace shakedown
