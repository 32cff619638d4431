#include "sim/faults.hpp"

#include <unistd.h>
#include <algorithm>

#include "base/random.hpp"

namespace shakedown::sim {
namespace {

bool trigger_holds(const Trigger& trigger, Effect effect, const Situation& now) {
  const auto count = static_cast<int>(trigger.value);
  switch (trigger.when) {
    case When::streams:
      return now.in_flight >= count;
    case When::streams_exactly:
      return now.in_flight == count;
    case When::prompt:
      return now.prompt_tokens >= count;
    case When::after:
      return now.tokens_made + 1 >= count;
    case When::cached:
      return now.cached_tokens > 0;
    case When::boundary:
      return now.prompt_tokens > count && (now.prompt_tokens - 1) % count < 4;
    case When::images:
      return now.uses(Feature::images);
    case When::no_logprobs:
      return !now.uses(Feature::logprobs) && !now.uses(Feature::prompt_logprobs);
    case When::share:
      return Random(mix(now.seed, name_of(effect))).chance(trigger.value);
    case When::requests:
      return now.earlier_requests >= count;
    case When::feature:
      return now.uses(trigger.feature);
    case When::after_error:
      return now.server.had_error;
    case When::after_cancel:
      return now.server.had_cancel;
    case When::after_overload:
      return now.server.most_in_flight >= count;
    case When::after_freeze:
      return now.server.had_freeze;
    case When::kv_full:
      return now.server.kv_full;
    case When::uptime:
      return now.server.uptime >= from_seconds(trigger.value);
    case When::until:
      return now.server.uptime < from_seconds(trigger.value);
    case When::file:
      return access(trigger.path.c_str(), F_OK) == 0;
  }
  return false;
}

bool looks_at_server(const Trigger& trigger) { return trigger.when >= When::after_error; }

bool looks_at_request(const Trigger& trigger) {
  return !looks_at_server(trigger) && trigger.when > When::streams_exactly &&
         trigger.when != When::requests;
}

}  // namespace

bool Fault::has(When when) const { return std::ranges::count(triggers, when, &Trigger::when) > 0; }

bool Fault::watches_server() const { return std::ranges::any_of(triggers, looks_at_server); }

bool Fault::holds(const Situation& now) const {
  return std::ranges::all_of(
      triggers, [&](const Trigger& trigger) { return trigger_holds(trigger, effect, now); });
}

bool Fault::holds_for_all(const Situation& now) const {
  return std::ranges::none_of(triggers, looks_at_request) && holds(now);
}

bool Situation::uses(Feature feature) const { return std::ranges::count(features, feature) > 0; }

std::optional<double> active(const std::vector<Fault>& faults, Effect effect,
                             const Situation& now) {
  std::optional<double> value;
  for (const Fault& fault : faults) {
    if (fault.effect == effect && fault.holds(now)) value = fault.value;
  }
  return value;
}

bool active(const std::vector<Fault>& faults, Effect effect, Feature feature,
            const Situation& now) {
  return std::ranges::any_of(faults, [&](const Fault& fault) {
    return fault.effect == effect && fault.feature == feature && now.uses(feature) &&
           fault.holds(now);
  });
}

}  // namespace shakedown::sim
