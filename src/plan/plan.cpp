#include "plan/plan.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "base/url.hpp"

namespace shakedown {
namespace {

Url fixed_address(const Platform& platform) {
  Url url = parse_url(platform.url, platform.where);
  if (url.host == "localhost" || url.host == "::1") url.host = "127.0.0.1";
  return url;
}

// The reference or baseline that a platform shares its address with, if any.
const Platform* same_server(const Plan& plan, const Platform& platform, const std::string& name) {
  const Platform* other = find_platform(plan, name);
  const auto external = [](const Platform& each) {
    return each.launch.empty() && !each.url.empty();
  };
  if (other == nullptr || other->name == platform.name) return nullptr;
  if (!external(*other) || !external(platform)) return nullptr;
  const bool same = fixed_address(*other) == fixed_address(platform) &&
                    other->model == platform.model && other->headers == platform.headers;
  return same ? other : nullptr;
}

}  // namespace

const Platform* find_platform(const Plan& plan, std::string_view name) {
  const auto found = std::ranges::find(plan.platforms, name, &Platform::name);
  return found == plan.platforms.end() ? nullptr : &*found;
}

Role role_of(const Plan& plan, const Platform& platform) {
  if (platform.name == plan.reference) return Role::reference;
  return platform.name == plan.baseline ? Role::baseline : Role::candidate;
}

bool selected(const Plan& plan, Stage stage) { return std::ranges::count(plan.stages, stage) > 0; }

bool needs_server(Stage stage) {
  return stage != Stage::operators && stage != Stage::training && stage != Stage::fabric &&
         stage != Stage::storage;
}

bool has_server(const Platform& platform) {
  return !platform.url.empty() || !platform.launch.empty();
}

bool is_required(const Plan& plan, Feature feature) {
  return std::ranges::count(plan.requirements.features, feature) > 0 ||
         (feature == Feature::context && plan.requirements.context);
}

bool is_shared(const Plan& plan, const Platform& platform) {
  if (platform.dedicated) return !*platform.dedicated;
  if (!platform.launch.empty()) return false;
  if (role_of(plan, platform) != Role::candidate) return true;
  return std::ranges::any_of(std::array{plan.reference, plan.baseline}, [&](const auto& name) {
    const Platform* other = same_server(plan, platform, name);
    return other != nullptr && is_shared(plan, *other);
  });
}

bool is_reference_again(const Plan& plan, const Platform& platform) {
  return same_server(plan, platform, plan.reference) != nullptr;
}

std::string name_of(const LatencyLimit& limit) {
  return fmt::format("{}_p{}", name_of(limit.latency), limit.percentile);
}

std::string key_variable(const Platform& platform) {
  if (!platform.api_key_env.empty()) return platform.api_key_env;
  std::string name = platform.name;
  for (char& letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return "SHAKEDOWN_" + name + "_API_KEY";
}

std::string launch_line(const Platform& platform, std::string_view port) {
  std::string line = replace_all(platform.launch, "{port}", port);
  line = replace_all(line, "{toggles}", platform.toggle_args);
  return std::string(trim(replace_all(line, "{model}", shell_word(platform.model))));
}

}  // namespace shakedown
