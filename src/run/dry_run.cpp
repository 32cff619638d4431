#include <fmt/format.h>
#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "base/units.hpp"
#include "probe/cases.hpp"
#include "run/below_server.hpp"
#include "run/imports.hpp"
#include "run/launch.hpp"
#include "run/monitor.hpp"
#include "run/pilot.hpp"
#include "run/provenance.hpp"
#include "run/rounds.hpp"
#include "run/sampling.hpp"
#include "run/stages.hpp"
#include "run/stored_choices.hpp"
#include "run/stored_reference.hpp"
#include "run/toggles.hpp"

namespace shakedown {
namespace {

// Sizes the sample that a platform would get at once, were its context and logprobs ample.
Forecast forecast_correctness(const Pilot& pilot, const Platform& platform) {
  Evidence evidence{.run = pilot.header};
  evidence.platforms[platform.name].profile = Profile{.context = 1 << 24, .top_logprobs = 1};
  const Pool pool = pool_of(pilot.workload, pilot.plan.seed);
  Forecast forecast;
  int longest = 0;
  int streams = 1;
  for (const Batch& batch : next_batches(evidence, pool, platform, true)) {
    for (const Case& asked : batch) {
      ++forecast.most_requests;
      longest = std::max(longest, asked.length);
      streams = std::max(streams, asked.streams);
      forecast.seconds += assumed_token_seconds * asked.max_tokens / std::min(asked.streams, 4);
    }
  }
  const Role role = role_of(pilot.plan, platform);
  forecast.fewest_requests = role == Role::baseline ? forecast.most_requests : 8;
  forecast.what = fmt::format("greedy answers at up to {}, stopping once the result is clear",
                              counted(streams, "stream"));
  if (keeps_choices(pilot.plan) && role == Role::candidate) {
    // Nearly half of them are asked twice.
    forecast.most_requests += forecast.most_requests / 2;
    forecast.seconds *= 2;
    forecast.what = fmt::format(
        "greedy answers at up to {}, kept for a later run{}", counted(streams, "stream"),
        lacks_scorer(pilot.plan) ? ", since nothing can score them now" : "");
  }
  if (longest > 0) forecast.what += fmt::format("; prompts of up to {} tokens", longest);
  if (role != Role::reference) return forecast;
  const int others = static_cast<int>(pilot.plan.platforms.size()) - 1;
  return {fmt::format("scores the others' answers, {} at a time, and gives some of its own",
                      is_shared(pilot.plan, platform) ? shared_streams : 4),
          32 * others, 4 * forecast.most_requests * others, forecast.seconds * others};
}

Forecast forecast_stage(const Pilot& pilot, const Platform& platform, Stage stage) {
  const Plan& plan = pilot.header.plan;
  if (stage == Stage::capability) return forecast_capability(plan, platform);
  if (stage == Stage::performance) return forecast_performance(plan, platform);
  if (stage == Stage::operations) return forecast_operations(plan, platform);
  return forecast_correctness(pilot, platform);
}

std::string workload_name(const WorkloadFacts& workload) {
  if (workload.name.empty()) return "built-in prompts";
  if (workload.rows > 0) return counted(workload.rows, "row") + " from " + workload.name;
  return (workload.requests > 0 ? counted(workload.requests, "request") + " from " : "") +
         workload.name;
}

void describe_start(const Platform& platform, std::vector<std::string>& lines) {
  const Deployment& deployment = platform.deployment;
  const std::string place = deployment.exec.empty() ? "" : " (behind `" + deployment.exec + "`)";
  for (const auto& [when, line] : {std::pair{"runs", platform.launch},
                                   {"applies", deployment.apply},
                                   {"restores", deployment.restore}}) {
    if (!line.empty())
      lines.push_back(
          fmt::format("  {}{}: {}", when, place, plan_command("", platform, line, "{port}").line));
  }
  if (!platform.launch.empty())
    lines.emplace_back("  stops it: SIGTERM to all its processes, and SIGKILL 10 s later");
}

// Returns the seconds that it would take.
double describe_server(const Pilot& pilot, const Platform& platform,
                       std::vector<std::string>& lines) {
  const Plan& plan = pilot.header.plan;
  double seconds = 0;
  describe_start(platform, lines);
  lines.push_back("  contacts: " +
                  (platform.url.empty() ? "http://127.0.0.1:{port}" : platform.url));
  for (const std::string& line : describe_sources(platform)) lines.push_back("  " + line);
  if (selected(plan, Stage::toggles)) {
    for (const std::string& line : describe_toggles(plan, platform, seconds))
      lines.push_back("  " + line);
  }
  for (const Stage stage : plan.stages) {
    if (stage == Stage::toggles || !needs_server(stage)) continue;
    const Forecast forecast = forecast_stage(pilot, platform, stage);
    seconds += forecast.seconds;
    const std::string fewest = forecast.fewest_requests < forecast.most_requests
                                   ? fmt::format("{} to ", forecast.fewest_requests)
                                   : "";
    lines.push_back(fmt::format("  {}: about {}{} requests: {}", name_of(stage), fewest,
                                forecast.most_requests, forecast.what));
    if (stage != Stage::operations) continue;
    for (const std::string& line : describe_drills(plan, platform)) lines.push_back("    " + line);
  }
  if (selected(plan, Stage::performance) && takes_rounds(plan, platform)) {
    lines.push_back(fmt::format("  then, to compare its speed: {} rounds at each of 2 to 4 loads",
                                rounds_at_a_load(plan)));
  }
  return seconds;
}

}  // namespace

std::vector<std::string> describe_pilot(const Pilot& pilot) {
  Plan plan = pilot.header.plan;
  const WorkloadFacts& workload = pilot.header.workload;
  const Imports imports = read_imports(pilot.plan, pilot.platforms);
  settle_imported_stages(imports, plan);
  const bool serves = std::ranges::any_of(plan.stages, needs_server);
  std::vector<std::string> lines;
  if (serves) {
    lines.push_back(fmt::format("Workload: {}, with answers of up to {} tokens",
                                workload_name(workload), plan.workload.max_tokens));
  }
  if (!plan.reference_run.empty()) {
    lines.push_back(fmt::format("Reference: {} as it was in {}",
                                load_stored_reference(pilot.plan, workload).origin.platform,
                                plan.reference_run));
  }
  double seconds = 0;
  std::vector<std::string> lacks;
  for (const std::string& name : pilot.platforms) {
    const Platform& platform = *find_platform(plan, name);
    for (const Lacking& lack : check_settings(pilot.plan, *find_platform(pilot.plan, name)))
      lacks.push_back(fmt::format("  {}. {}", lack.what(), lack.fix));
    lines.push_back(fmt::format(
        "{} ({}{})", name, name_of(role_of(plan, platform)),
        is_shared(plan, platform) && has_server(platform)
            ? fmt::format("; shared, so at most {} streams and no risky probe", shared_streams)
            : ""));
    std::ranges::move(describe_imports(imports, name), std::back_inserter(lines));
    std::ranges::move(check_provenance(plan, platform), std::back_inserter(lines));
    check_equipment(plan, platform, false);
    std::ranges::move(describe_below_server(plan, platform), std::back_inserter(lines));
    if (has_server(platform) && serves) seconds += describe_server(pilot, platform, lines);
  }
  if (serves) {
    lines.push_back(fmt::format("Time: roughly {} at {} a token, plus launches",
                                format_seconds(seconds), format_seconds(assumed_token_seconds)));
  }
  if (!lacks.empty()) lines.emplace_back("It could not start on this host yet:");
  std::ranges::move(lacks, std::back_inserter(lines));
  lines.push_back(
      fmt::format("It would write to {}. Nothing was sent or started.", pilot.folder.string()));
  return lines;
}

}  // namespace shakedown
