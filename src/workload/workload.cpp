#include "workload/workload.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/random.hpp"

namespace shakedown {
namespace {

template <class... Values>
void absorb(std::uint64_t& digest, const Values&... values) {
  ((digest = mix(digest, values)), ...);
}

void absorb_source(std::uint64_t& digest, const TrafficSource& source) {
  absorb(digest, fmt::to_string(source.weight), source.tenant.value_or(-1), source.sessions.size());
  if (!source.synthetic) return;
  const Synthetic& made = *source.synthetic;
  for (const Length& length : {made.input_tokens, made.output_tokens, made.turns, made.turn_tokens,
                               made.tool_result_tokens}) {
    absorb(digest, length.low, length.high, fmt::to_string(length.deviation));
  }
  absorb(digest, made.prefix_tokens, made.prefixes, static_cast<int>(made.forces_length),
         made.images.count, made.images.width, made.images.height, made.pause.count());
}

}  // namespace

std::string digest_of(const Workload& workload) {
  if (workload.rows.empty() && workload.sources.empty()) return "";
  std::uint64_t digest = 0;
  for (const Prompt& row : workload.rows) absorb(digest, identity(row), row.max_tokens.value_or(0));
  for (const RecordedTurn& turn : workload.turns) {
    absorb(digest, turn.row, turn.input_tokens, turn.output_tokens, turn.images, turn.added,
           turn.pause.count(), turn.spacing.count());
    for (const std::uint64_t block : turn.blocks) absorb(digest, block);
  }
  for (const RecordedSession& session : workload.sessions) {
    absorb(digest, session.turns, session.tenant, session.block_tokens, session.kin,
           session.at.value_or(-1ns).count());
  }
  for (const TrafficSource& source : workload.sources) absorb_source(digest, source);
  for (const Tenant& tenant : workload.tenants) absorb(digest, tenant.name);
  absorb(digest, static_cast<int>(workload.fresh_prefixes),
         workload.forces_length ? static_cast<int>(*workload.forces_length) : -1);
  return fmt::format("{:016x}", digest);
}

bool needs_chat(const Workload& workload) {
  const auto chat_row = [](const Prompt& row) { return row.text.empty(); };
  const auto chat_turn = [](const RecordedTurn& turn) {
    return turn.images > 0 || !turn.added.empty();
  };
  const auto chat_source = [](const TrafficSource& source) {
    const auto& made = source.synthetic;
    return made &&
           (made->turns.high > 1 || made->images.count > 0 || made->tool_result_tokens.high > 0);
  };
  return std::ranges::any_of(workload.rows, chat_row) ||
         std::ranges::any_of(workload.turns, chat_turn) ||
         std::ranges::any_of(workload.sources, chat_source);
}

}  // namespace shakedown
