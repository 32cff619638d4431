#include "sim/faults.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace shakedown::sim {
namespace {

// NAME or NAME=VALUE.
struct Term {
  std::string name;
  std::optional<std::string> value;
};

Term read_term(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) return {text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

template <class Enum>
Enum known(const std::string& name, std::string_view kind) {
  if (const auto value = from_name<Enum>(name)) return *value;
  throw UsageError("--fault", fmt::format("\"{}\" is not a known {}", printable(name), kind),
                   fmt::format("The {}s are: {}.", kind, join(all_names<Enum>())));
}

double within(const Term& term, std::optional<double> value, double least, double most,
              std::string_view example) {
  if (value && *value >= least && *value <= most) return *value;
  throw UsageError("--fault", fmt::format("{} needs a value from {} to {}", term.name, least, most),
                   fmt::format("Write it like {}={}.", term.name, example));
}

void expect_no_value(const Term& term) {
  if (term.value) {
    throw UsageError("--fault", term.name + " takes no value", "Write only " + term.name + ".");
  }
}

bool is_meaningful(Effect effect, Feature feature) {
  switch (feature) {
    case Feature::cancellation:
      return effect == Effect::ignore;
    case Feature::prefix_caching:
    case Feature::context_refusal:
      return effect != Effect::refuse;
    case Feature::seed:
    case Feature::ignore_eos:
      return effect != Effect::wrong;
    default:
      return true;
  }
}

Feature read_feature(Effect effect, const Term& term) {
  const auto feature = known<Feature>(term.value.value_or(""), "feature");
  if (is_meaningful(effect, feature)) return feature;
  throw UsageError("--fault", fmt::format("{}={} has no meaning", term.name, name_of(feature)),
                   fmt::format("Use ignore={}.", name_of(feature)));
}

Fault read_effect(const Term& term) {
  const auto effect = known<Effect>(term.name, "effect");
  const std::string value = term.value.value_or("");
  switch (effect) {
    case Effect::noise:
      return {effect, within(term, parse_number(value), 0, 100, "0.1")};
    case Effect::wild:
      return {effect, within(term, parse_share(value), 0, 1, "0.01")};
    case Effect::slow:
      return {effect, within(term, parse_number(value), 0, 1000, "3")};
    case Effect::truncate:
      return {effect, within(term, parse_count(value), 1, 1 << 24, "512")};
    case Effect::stall:
      return {effect, within(term, to_seconds(parse_duration(value).value_or(-1s)), 0, 3600, "2s")};
    case Effect::ignore:
    case Effect::refuse:
    case Effect::wrong:
      return {.effect = effect, .feature = read_feature(effect, term)};
    default:
      expect_no_value(term);
      return {effect};
  }
}

Trigger read_trigger(const Term& term) {
  const auto when = known<When>(term.name, "trigger");
  const std::string value = term.value.value_or("");
  switch (when) {
    case When::cached:
    case When::images:
    case When::no_logprobs:
      expect_no_value(term);
      return {when};
    case When::share:
      return {when, within(term, parse_share(value), 0, 1, "0.05")};
    case When::feature:
      return {.when = when, .feature = known<Feature>(value, "feature")};
    default:
      return {when, within(term, parse_count(value), when == When::requests ? 0 : 1, 1 << 30, "8")};
  }
}

bool holds(const Trigger& trigger, Effect effect, const Situation& now) {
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
  }
  return false;
}

bool is_triggered(const Fault& fault, const Situation& now) {
  return std::ranges::all_of(
      fault.triggers, [&](const Trigger& trigger) { return holds(trigger, fault.effect, now); });
}

}  // namespace

Fault parse_fault(std::string_view text) {
  const std::vector<std::string> terms = split(text, '@');
  Fault fault = read_effect(read_term(terms.empty() ? "" : terms.front()));
  for (std::size_t i = 1; i < terms.size(); ++i) {
    fault.triggers.push_back(read_trigger(read_term(terms[i])));
  }
  if (fault.effect == Effect::tokenizer && !fault.triggers.empty()) {
    throw UsageError("--fault", "tokenizer takes no trigger", "A server has only one tokenizer.");
  }
  return fault;
}

bool Situation::uses(Feature feature) const { return std::ranges::count(features, feature) > 0; }

std::optional<double> active(const std::vector<Fault>& faults, Effect effect,
                             const Situation& now) {
  std::optional<double> value;
  for (const Fault& fault : faults) {
    if (fault.effect == effect && is_triggered(fault, now)) value = fault.value;
  }
  return value;
}

bool active(const std::vector<Fault>& faults, Effect effect, Feature feature,
            const Situation& now) {
  return std::ranges::any_of(faults, [&](const Fault& fault) {
    return fault.effect == effect && fault.feature == feature && now.uses(feature) &&
           is_triggered(fault, now);
  });
}

}  // namespace shakedown::sim
