#include "probe/sizing.hpp"

#include "workload/builtin.hpp"

namespace shakedown {

std::optional<Sizing> learn_sizing(const Link& link) {
  constexpr int few = 11;
  constexpr int more = 110;
  const auto size = [&](int words) {
    return link.generate({.prompt = plain_prompt(filler(words, 1)), .max_tokens = 1})
        .reply.usage.prompt_tokens;
  };
  const auto small = size(few);
  const auto large = size(more);
  if (!small || !large || *large <= *small) return std::nullopt;
  const double per_word = (*large - *small) / static_cast<double>(more - few);
  return Sizing{per_word, *small - static_cast<int>(few * per_word)};
}

}  // namespace shakedown
