#include "workload/traffic.hpp"

#include <fmt/format.h>
#include <numeric>

#include "base/random.hpp"
#include "workload/builtin.hpp"

namespace shakedown {
namespace {

Turn tagged_row(const Workload& workload, const TrafficKey& key, int row, std::uint64_t number) {
  constexpr std::uint64_t tag_count = 10000000;
  Prompt prompt = workload.rows.empty() ? builtin_prompt(row) : workload.rows.at(row);
  const int max_tokens = prompt.max_tokens.value_or(key.max_tokens);
  // The stride shares no factor with the count, and changes the leading digits each time.
  const std::string tag =
      fmt::format("{:07}", ((key.fresh % tag_count) + (number * 3819661)) % tag_count);
  return {.prompt = freshened(std::move(prompt), tag), .row = row, .max_tokens = max_tokens};
}

}  // namespace

Traffic::Traffic(const Workload& workload, const TrafficKey& key)
    : workload_(workload), key_(key), order_(traffic_facts(workload).sessions) {
  std::iota(order_.begin(), order_.end(), 0);
  Random(key.order).shuffle(order_);
}

Session Traffic::session(std::int64_t /*number*/) const { return {}; }

Turn Traffic::turn(std::int64_t session, int /*turn*/) const {
  return tagged_row(workload_, key_, order_[session % order_.size()], session);
}

Turn Traffic::for_row(int row) const { return tagged_row(workload_, key_, row, row); }

TrafficFacts traffic_facts(const Workload& workload) {
  return {.sessions = workload.rows.empty() ? builtin_prompt_count : std::ssize(workload.rows)};
}

}  // namespace shakedown
