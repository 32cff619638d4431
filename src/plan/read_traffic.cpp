#include <fmt/format.h>
#include <re2/re2.h>
#include <algorithm>
#include <filesystem>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/keys.hpp"
#include "plan/read_values.hpp"

namespace shakedown {
namespace {

constexpr int most_made_tokens = 1 << 24;

Length read_spread(const Field& field, int most) {
  int mean = 0;
  double deviation = 0;
  field.read({{"mean", [&](const Field& f) { mean = f.count(1, most); }},
              {"stddev", [&](const Field& f) { deviation = f.count(0, most); }}});
  if (mean == 0) field.refuse("the mean is missing", "Write it like {mean: 1000, stddev: 200}.");
  // Cut alike on both sides, so that the mean holds.
  const int reach = std::min({static_cast<int>(3 * deviation), mean - 1, most - mean});
  return {mean - reach, mean + reach, deviation};
}

Length read_length(const Field& field, int most = most_made_tokens) {
  if (field.has_keys()) return read_spread(field, most);
  const std::vector<Field> ends = field.list();
  if (ends.empty() || ends.size() > 2 || ends.front().count(1, most) > ends.back().count(1, most))
    field.refuse("this is not a length", "Write 512, [256, 1024] or {mean: 512, stddev: 100}.");
  return {ends.front().count(1, most), ends.back().count(1, most)};
}

Duration read_pause(const Field& field) {
  return field.text() == "0" || parse_duration(field.text()) == 0s ? 0s : field.duration();
}

Images read_images(const Field& field) {
  if (!field.has_keys()) return {.count = field.count(0, 64)};
  Images images{.count = 1};
  field.read({{"count", [&](const Field& f) { images.count = f.count(0, 64); }},
              {"width", [&](const Field& f) { images.width = f.count(1, 8192); }},
              {"height", [&](const Field& f) { images.height = f.count(1, 8192); }}});
  return images;
}

Synthetic read_synthetic(const Field& field) {
  Synthetic made;
  field.read({
      {"input_tokens", [&](const Field& f) { made.input_tokens = read_length(f); }},
      {"output_tokens", [&](const Field& f) { made.output_tokens = read_length(f, 1 << 20); }},
      {"prefix_tokens", [&](const Field& f) { made.prefix_tokens = f.count(0, most_made_tokens); }},
      {"prefixes", [&](const Field& f) { made.prefixes = f.count(1, 1 << 24); }},
      {"forces_length", [&](const Field& f) { made.forces_length = f.flag(); }},
      {"images", [&](const Field& f) { made.images = read_images(f); }},
      {"turns", [&](const Field& f) { made.turns = read_length(f, 1000); }},
      {"turn_tokens", [&](const Field& f) { made.turn_tokens = read_length(f, 1 << 20); }},
      {"tool_result_tokens",
       [&](const Field& f) { made.tool_result_tokens = read_length(f, 1 << 20); }},
      {"pause", [&](const Field& f) { made.pause = read_pause(f); }},
  });
  if (made.prefix_tokens >= made.input_tokens.low) {
    field.refuse(fmt::format("a prefix of {} tokens leaves nothing of a prompt of {}",
                             made.prefix_tokens, made.input_tokens.low),
                 "input_tokens is the whole prompt, with its prefix. Raise it.");
  }
  if (made.prefixes > 1 && made.prefix_tokens == 0)
    field.refuse("the prefixes have no length", "Add prefix_tokens.");
  if (made.turns.high == 1 && (made.tool_result_tokens.high > 0 || made.pause > 0s))
    field.refuse("tool results and pauses come between turns", "Add turns, like `turns: 4`.");
  return made;
}

std::string read_workload_path(const Field& field, const PlanSource& source) {
  std::string path = std::filesystem::path(read_path(field, source.folder)).lexically_normal();
  if (!source.exists(path))
    field.refuse("there is no file " + path, "The path starts at the plan's folder.");
  return path;
}

void check_header_name(const Field& field, const std::string& name) {
  if (!RE2::FullMatch(name, R"([\w.-]{1,64})"))
    field.refuse("this is not a header's name", "Use letters, digits and dashes.");
  if (RE2::FullMatch(name, "(?i)content-length|content-type|transfer-encoding|connection|host"))
    field.refuse("shakedown sets this header itself", "Use another.");
}

void read_tenant_headers(const Field& field, TenantSettings& tenant) {
  for (const Field& header : field.entries()) {
    check_header_name(header, header.key());
    if (header.text().find_first_of("\r\n") != std::string::npos)
      header.refuse("this is not a valid header", "Use a value of one line.");
    // The plan is stored with the evidence.
    if (RE2::PartialMatch(header.key(), "(?i)auth|cookie|secret|passw|credential|key$|token$") &&
        !contains(header.text(), "${")) {
      header.refuse("a key doesn't belong in the plan",
                    "Export it, and name its variable here, like \"Bearer ${TEAM_KEY}\".");
    }
    tenant.headers[header.key()] = header.text();
  }
}

void refuse_both(const Field& field, bool has_other) {
  if (has_other)
    field.refuse("there is both a file and synthetic traffic",
                 "Keep one, or give each to a tenant.");
}

double read_weight(const Field& field) {
  const double weight = contains(field.text(), "%") ? field.share() * 100 : field.number();
  if (weight <= 0) field.refuse("a tenant of weight 0 sends nothing", "Take the tenant out.");
  return weight;
}

TenantSettings read_tenant(const Field& field, const PlanSource& source, bool keyed) {
  TenantSettings tenant{.name = keyed ? field.key() : ""};
  field.read({
      {"name", [&](const Field& f) { tenant.name = f.text(); }},
      {"weight", [&](const Field& f) { tenant.weight = read_weight(f); }},
      {"file", [&](const Field& f) { tenant.file = read_workload_path(f, source); }},
      {"synthetic", [&](const Field& f) { tenant.synthetic = read_synthetic(f); }},
      {"headers", [&](const Field& f) { read_tenant_headers(f, tenant); }},
  });
  if (tenant.name.empty()) field.refuse("a tenant has no name", "Add `name:`.");
  refuse_both(field, !tenant.file.empty() && tenant.synthetic);
  return tenant;
}

// By name, as platforms are, or in a list.
std::vector<TenantSettings> read_tenants(const Field& field, const PlanSource& source) {
  const bool keyed = field.has_keys();
  std::vector<TenantSettings> tenants;
  std::vector<double> weights;
  for (const Field& entry : keyed ? field.entries() : field.list()) {
    TenantSettings tenant = read_tenant(entry, source, keyed);
    if (std::ranges::count(tenants, tenant.name, &TenantSettings::name) > 0)
      entry.refuse("two tenants have this name", "Rename one.");
    weights.push_back(tenant.weight.value_or(1));
    tenants.push_back(std::move(tenant));
  }
  if (tenants.size() > 256) field.refuse("there are over 256 tenants", "Join the smallest.");
  if (!weights.empty() &&
      std::ranges::min(weights) * 1e5 < std::reduce(weights.begin(), weights.end()))
    field.refuse("a tenant has under 0.001% of the weight", "Raise its weight, or take it out.");
  return tenants;
}

std::string read_session_header(const Field& field) {
  const std::string name = field.text_or_empty();
  if (name.empty() || lowercase(name) == "none" || lowercase(name) == "false") return "";
  check_header_name(field, name);
  return field.text();
}

}  // namespace

Keys traffic_keys(const PlanSource& source, WorkloadSettings& workload) {
  TrafficSettings& traffic = workload.traffic;
  return {
      {"file",
       [&](const Field& f) {
         refuse_both(f, traffic.synthetic.has_value());
         workload.file = read_workload_path(f, source);
       }},
      {"synthetic",
       [&](const Field& f) {
         refuse_both(f, !workload.file.empty());
         traffic.synthetic = read_synthetic(f);
       }},
      {"tenants", [&](const Field& f) { traffic.tenants = read_tenants(f, source); }},
      {"max_tokens", [&](const Field& f) { workload.max_tokens = f.count(1, 1 << 20); }},
      {"api", [&](const Field& f) { workload.api = f.choice<Api>(); }},
      {"session_header", [&](const Field& f) { traffic.session_header = read_session_header(f); }},
      {"fresh_prefixes", [&](const Field& f) { traffic.fresh_prefixes = f.flag(); }},
      {"forces_length", [&](const Field& f) { traffic.forces_length = f.flag(); }},
      {"conversations", [&](const Field& f) { traffic.conversations = f.flag(); }},
      {"pause", [&](const Field& f) { traffic.pause = read_pause(f); }},
      {"time_unit", [&](const Field& f) { traffic.time_unit_s = to_seconds(f.duration()); }},
      {"block_tokens", [&](const Field& f) { traffic.block_tokens = f.count(1, 1 << 20); }},
  };
}

}  // namespace shakedown
