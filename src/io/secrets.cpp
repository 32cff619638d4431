#include "io/secrets.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <cstdlib>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace shakedown {
namespace {

constexpr std::string_view mask = "[redacted]";

std::mutex secrets_mutex;
std::set<std::string, std::greater<>> secrets;  // A longer secret comes before its own prefix.

void remember(std::string_view secret) {
  if (secret.starts_with("Bearer ") || secret.starts_with("Basic "))
    secret.remove_prefix(secret.find(' ') + 1);
  // Masking a placeholder such as "EMPTY" or "test" would rewrite ordinary words.
  if (secret.size() < 6) return;
  const std::lock_guard lock(secrets_mutex);
  secrets.emplace(secret);
  secrets.insert(replace_all(secret, "/", "\\/"));
}

constexpr std::string_view secret_name =
    R"((?i)[\w-]*(?:(?:authorization|cookie|secret|passw|credential)[\w-]*|key|token|auth))";

bool sounds_secret(const std::string& name) {
  static const RE2 pattern(fmt::format("{}$", secret_name));
  return RE2::PartialMatch(name, pattern);
}

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return std::string(trim(value != nullptr ? value : ""));
}

std::string secret_in(const std::string& name, const Platform& platform) {
  const std::string value = variable(name);
  if (value.empty()) {
    // A name with lower case in it may be a key that was pasted in by mistake.
    const bool safe = RE2::FullMatch(name, "[A-Z0-9_]+");
    throw UsageError(
        platform.where,
        fmt::format("{}: the variable {} is not set", platform.name, safe ? name : "that it names"),
        "Export it before the run.");
  }
  if (value.find_first_of("\r\n") != std::string::npos) {
    throw UsageError(platform.where, "the variable " + name + " holds a line break",
                     "Export the value alone.");
  }
  remember(value);
  return value;
}

void remember_spelled_out(const Platform& platform) {
  remember(variable(key_variable(platform)));
  for (const auto* settings : {&platform.headers, &platform.env}) {
    for (const auto& [name, value] : *settings) {
      if (sounds_secret(name) && !contains(value, "${")) remember(value);
    }
  }
  static const RE2 field(R"re("([^"]+)":"((?:[^"\\]|\\.)*)")re");
  re2::StringPiece fields(platform.extra_body);
  for (std::string name, value; RE2::FindAndConsume(&fields, field, &name, &value);) {
    // A model's own tokens, such as `eos_token`, are no secret.
    if (sounds_secret(name) && !value.starts_with('<')) remember(value);
  }
  // NAME=value or --name value, where the value is no variable and no further flag.
  static const RE2 assignment(
      fmt::format(R"re((?:{0}=|(?:^|\s)-{0}\s+)(?:'([^']+)'|"([^"$]+)"|([^\s'"$-][^\s'";&]*)))re",
                  secret_name));
  const std::string line =
      platform.launch + " " + platform.url + " " + join(commands_of(platform.deployment), " ");
  re2::StringPiece rest(line);
  for (std::string single, twice, bare;
       RE2::FindAndConsume(&rest, assignment, &single, &twice, &bare);) {
    remember(single + twice + bare);
  }
}

}  // namespace

std::map<std::string, std::string> headers_of(const Platform& platform) {
  std::map<std::string, std::string> headers;
  if (!platform.api_key_env.empty() || !variable(key_variable(platform)).empty()) {
    headers["Authorization"] = "Bearer " + secret_in(key_variable(platform), platform);
  }
  static const RE2 reference(R"(\$\{(\w+)\})");
  for (const auto& [header, typed] : platform.headers) {
    std::string value = typed;
    re2::StringPiece rest(typed);
    for (std::string name; RE2::FindAndConsume(&rest, reference, &name);) {
      value = replace_all(value, "${" + name + "}", secret_in(name, platform));
    }
    headers[header] = value;
  }
  return headers;
}

Plan without_secrets(Plan plan) {
  for (const Platform& platform : plan.platforms) remember_spelled_out(platform);
  for (Platform& platform : plan.platforms) {
    platform.launch = redacted(platform.launch);
    platform.url = redacted(platform.url);
    platform.extra_body = redacted(platform.extra_body);
    for (auto* settings : {&platform.headers, &platform.env}) {
      for (auto& [name, value] : *settings) {
        if (sounds_secret(name) && !contains(value, "${")) value = mask;
      }
    }
  }
  return plan;
}

std::string redacted(std::string text) {
  const std::lock_guard lock(secrets_mutex);
  for (const std::string& secret : secrets) {
    if (contains(text, secret)) text = replace_all(text, secret, mask);
  }
  return text;
}

std::string redacted_headers(std::string_view lines) {
  std::string result;
  for (const std::string& line : split(lines, '\n')) {
    const std::string name = line.substr(0, line.find(':'));
    if (name.empty()) continue;
    result += sounds_secret(name) ? fmt::format("{}: {}\r\n", name, mask) : line + "\n";
  }
  return redacted(std::move(result));
}

}  // namespace shakedown
