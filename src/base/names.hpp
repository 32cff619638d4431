// Spells enumerators as they appear in plans, evidence and results. An enum opts in with a
// `names_of` overload that lists its names in order.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shakedown {

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::vector<Enum> all_of_enum() {
  std::vector<Enum> values(names_of(Enum{}).size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

template <class Enum>
std::vector<std::string> all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
  for (const Enum value : all_of_enum<Enum>()) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace shakedown
