#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sim/faults.hpp"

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

std::optional<double> parse_leaked_bytes(const std::string& typed) {
  const std::size_t split_at = std::min(typed.find_first_not_of("0123456789.e"), typed.size());
  const auto number = parse_number(typed.substr(0, split_at));
  const std::string unit = lowercase(trim(typed.substr(split_at)));
  if (!number || unit.empty() || unit == "b") return number;
  const std::size_t prefix = std::string_view("kmg").find(unit.front());
  const std::string rest = unit.substr(1);
  if (prefix == std::string::npos || (!rest.empty() && rest != "b" && rest != "ib")) return {};
  return *number * std::pow(rest == "b" ? 1000 : 1024, prefix + 1);
}

double seconds_within(const Term& term, double most) {
  const Duration span = parse_duration(term.value.value_or("")).value_or(-1s);
  return within(term, to_seconds(span), 0, most, "2s");
}

std::string required_text(const Term& term, std::string_view example) {
  if (term.value && !term.value->empty()) return *term.value;
  throw UsageError("--fault", term.name + " needs a value",
                   fmt::format("Write it like {}={}.", term.name, example));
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
      return {effect, seconds_within(term, 3600)};
    case Effect::memory_leak:
      return {effect, within(term, parse_leaked_bytes(value), 1, most_leaked_bytes, "1MiB")};
    case Effect::aging:
      return {effect, within(term, parse_share(value), 0, 1, "5%")};
    case Effect::xid:
      return {effect, within(term, parse_count(value), 1, 999, "79")};
    case Effect::log:
      return {.effect = effect, .text = required_text(term, "TEXT")};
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
    case When::after_error:
    case When::after_cancel:
    case When::after_freeze:
    case When::kv_full:
      expect_no_value(term);
      return {when};
    case When::share:
      return {when, within(term, parse_share(value), 0, 1, "0.05")};
    case When::uptime:
    case When::until:
      return {when, seconds_within(term, 1e9)};
    case When::file:
      return {.when = when, .path = required_text(term, "/tmp/broken")};
    case When::feature:
      return {.when = when, .feature = known<Feature>(value, "feature")};
    default:
      return {when, within(term, parse_count(value), when == When::requests ? 0 : 1, 1 << 30, "8")};
  }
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

}  // namespace shakedown::sim
