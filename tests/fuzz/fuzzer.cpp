// libFuzzer's entry points. `--target=NAME` chooses the parser; see scripts/fuzz.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "targets.hpp"

namespace {

const shakedown::FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const std::string_view word : std::span(*words, static_cast<std::size_t>(*count))) {
    for (const shakedown::FuzzTarget& target : shakedown::fuzz_targets()) {
      if (word == "--target=" + std::string(target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::ignore = std::fputs("Give --target=NAME, for a folder of tests/fuzz/seeds.\n", stderr);
  std::exit(64);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  shakedown::accepts(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
