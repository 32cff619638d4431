#include "run/spending.hpp"

#include <algorithm>

#include "io/clock.hpp"
#include "plan/load_limits.hpp"
#include "store/load.hpp"

namespace shakedown {

Consumed consumed_in(const std::filesystem::path& folder, const Evidence& evidence) {
  Consumed consumed = stored_consumption(folder);
  for (const auto& [name, own] : evidence.platforms) {
    if (!own.used) continue;
    Consumption& used = consumed[name];
    used = {std::max(used.requests, own.used->requests),
            std::max(used.input_tokens, own.used->input_tokens),
            std::max(used.output_tokens, own.used->output_tokens),
            std::max(used.run_time, own.used->run_time), own.used->quota_wait};
  }
  return consumed;
}

Spending::Spending(const Plan& plan, const Consumed& before) : began_(now()) {
  const auto allowance = std::make_shared<Allowance>();
  allowance->most_tokens = plan.budget.tokens;
  allowance->most_spend = spend_budget(plan);
  for (const Platform& platform : plan.platforms) {
    const Consumption used =
        before.contains(platform.name) ? before.at(platform.name) : Consumption{};
    const TokenPrices prices{price_of(platform, 1, 0).value_or(0),
                             price_of(platform, 0, 1).value_or(0)};
    meters_[platform.name] = std::make_shared<UsageMeter>(allowance, prices, used);
    began_ = std::min(began_, now() - used.run_time);
  }
}

void Spending::apply_limits(const Plan& plan) const {
  for (const Platform& platform : plan.platforms) {
    UsageMeter& meter = *meters_.at(platform.name);
    meter.limit_tokens(token_budget(plan, platform));
    if (platform.rate_cap) meter.cap_rate(*platform.rate_cap);
  }
}

Duration Spending::run_time() const { return now() - began_; }

void Spending::record(Journal& journal) const {
  for (const auto& [name, meter] : meters_) {
    Consumption used = meter->used();
    used.run_time = run_time();
    if (used.requests > 0) journal.note(*find_platform(journal.plan(), name), "consumption", used);
  }
}

}  // namespace shakedown
