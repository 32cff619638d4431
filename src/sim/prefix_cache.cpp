#include "sim/prefix_cache.hpp"

#include "base/random.hpp"

namespace shakedown::sim {

int PrefixCache::admit(const std::vector<int>& prompt, std::string_view salt) {
  constexpr int block_tokens = 16;
  constexpr std::size_t most_blocks = 1 << 18;
  if (blocks_.size() > most_blocks) blocks_.clear();
  std::uint64_t hash = mix(0, salt);
  int cached = 0;
  for (int count = 0; const int id : prompt) {
    hash = mix(hash, static_cast<std::uint64_t>(id));
    if (++count % block_tokens != 0) continue;
    if (!blocks_.insert(hash).second && count < std::ssize(prompt)) cached = count;
  }
  return cached;
}

}  // namespace shakedown::sim
