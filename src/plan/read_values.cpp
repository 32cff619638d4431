#include "plan/read_values.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/plan.hpp"

namespace shakedown {

bool is_name(std::string_view text, std::string_view also) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains(also, {&letter, 1});
  });
}

std::string read_platform_name(const Field& field, const std::vector<Platform>& platforms) {
  std::vector<std::string> names;
  for (const Platform& platform : platforms) names.push_back(platform.name);
  if (std::ranges::count(names, field.text()) == 0) {
    field.refuse(fmt::format("there is no platform \"{}\"", field.text()),
                 fmt::format("Did you mean `{}`?", nearest(field.text(), names)));
  }
  return field.text();
}

std::string read_variable_name(const Field& field) {
  // The value is not repeated in the message, since it may well be the key itself.
  if (!RE2::FullMatch(field.text(), R"([A-Za-z_]\w{0,63})")) {
    field.refuse("this is not the name of an environment variable",
                 "Export the key, and write only the variable's name here, like H100_KEY.");
  }
  return field.text();
}

void read_env(const Field& field, std::map<std::string, std::string>& env) {
  for (const Field& variable : field.entries()) {
    if (!is_name(variable.key(), "_")) {
      variable.refuse("this is not a variable's name", "Use letters, digits and _.");
    }
    env[variable.key()] = variable.text_or_empty();
  }
}

std::string read_path(const Field& field, const std::string& folder) {
  const std::string typed = field.text();
  if (RE2::PartialMatch(typed, R"(^(?:[A-Za-z]:[\\/]|\\\\))")) {
    field.refuse(fmt::format("{} is a path on Windows", typed),
                 "Give the file's path on this machine, or from the plan's folder.");
  }
  if (RE2::PartialMatch(typed, R"([\x00-\x1f])")) {
    field.refuse("this path holds a control character, as \\n or \\t in double quotes makes one",
                 "Write / between its folders.");
  }
  return std::filesystem::path(folder) / replace_all(typed, "\\", "/");
}

double read_small_share(const Field& field) {
  if (parse_number(field.text()) > 0.2 && field.share() > 0) {
    field.refuse(fmt::format("{0} may mean {0}% or {1}", field.text(), format_share(field.share())),
                 "Write it with a %.");
  }
  return field.share();
}

double read_token_count(const Field& field) {
  const std::string text = lowercase(trim(field.text()));
  const std::size_t suffix =
      text.empty() ? std::string_view::npos : std::string_view("kmbt").find(text.back());
  const bool scaled = suffix != std::string_view::npos;
  const auto number = parse_number(scaled ? text.substr(0, text.size() - 1) : text);
  if (!number || *number == 0 || *number > 1e20) {
    field.refuse(fmt::format("\"{}\" is not a number of tokens", field.text()),
                 "Write it like 50000, 300B, 1.5T or 2e12, with no separators.");
  }
  return *number * std::pow(1000, scaled ? suffix + 1 : 0);
}

}  // namespace shakedown
