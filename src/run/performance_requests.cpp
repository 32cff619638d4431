#include "run/performance_requests.hpp"

#include <fmt/format.h>
#include <numeric>

#include "base/random.hpp"
#include "io/clock.hpp"
#include "protocol/generation.hpp"
#include "workload/builtin.hpp"

namespace shakedown {
namespace {

constexpr std::uint64_t tag_count = 10000000;

// The same for all platforms, but new in each run and each resumed run: caches outlive both.
std::uint64_t tag_seed(const Plan& plan, const Platform& platform) {
  static const auto began = static_cast<std::uint64_t>(now().time_since_epoch().count());
  return is_reference_again(plan, platform) ? mix(began, platform.name) : began;
}

}  // namespace

LoadRequests::LoadRequests(const Journal& journal, const Server& server, std::string_view key,
                           std::string_view order)
    : journal_(journal),
      server_(server),
      rows_(journal.workload.rows.empty() ? builtin_prompt_count : journal.workload.rows.size()),
      first_tag_(mix(tag_seed(journal.plan(), server.platform), key) % tag_count) {
  std::iota(rows_.begin(), rows_.end(), 0);
  Random(mix(journal.plan().seed, order)).shuffle(rows_);
}

Exchange LoadRequests::next() { return for_row(rows_[made_ % rows_.size()]); }

Exchange LoadRequests::for_row(int row) {
  const std::vector<Prompt>& rows = journal_.workload.rows;
  Prompt prompt = rows.empty() ? builtin_prompt(row) : rows.at(row);
  const int max_tokens = prompt.max_tokens.value_or(journal_.plan().workload.max_tokens);
  // The stride shares no factor with the count, and changes the leading digits each time.
  const std::string tag = fmt::format("{:07}", (first_tag_ + (made_++ * 3819661)) % tag_count);
  const Generation generation{.prompt = freshened(std::move(prompt), tag),
                              .max_tokens = max_tokens};
  return {.request = build_request(generation, server_.platform, server_.profile), .row = row};
}

}  // namespace shakedown
