#include <fmt/chrono.h>

#include "base/url.hpp"
#include "base/version.hpp"
#include "bench/run/stored.hpp"
#include "cli/command.hpp"
#include "cli/conclude.hpp"
#include "cli/interim.hpp"
#include "io/progress.hpp"
#include "io/secrets.hpp"
#include "plan/requirements.hpp"
#include "runner/pilot/pilot.hpp"
#include "stages/correctness/cases.hpp"
#include "store/format.hpp"
#include "store/load.hpp"
#include "workload/run/workload_file.hpp"

namespace shakedown {
namespace {

struct RunFlags {
  std::string plan, reference, candidate, model, workload, out;
  std::vector<std::string> only, platforms;
  bool quick = false;
  bool dry_run = false;
  bool resume = false;
  bool keep_going = false;
};

bool is_a_directory(const std::string& path) {
  std::error_code ignored;
  return !contains(path, "://") && std::filesystem::is_directory(path, ignored);
}

// Makes a stored run the reference, so one plan serves both that run and those compared with it.
Plan with_stored_reference(Plan plan, const std::string& folder) {
  if (!plan.reference.empty() && plan.reference_run.empty()) {
    throw UsageError("--reference", fmt::format("the plan's reference is {}", plan.reference),
                     "Write `reference: DIR` in the plan instead.");
  }
  refer_to_run(plan, std::filesystem::absolute(folder).lexically_normal(), plan.reference_platform,
               "--reference");
  return plan;
}

Plan plan_from(const RunFlags& flags) {
  const bool stored = is_a_directory(flags.reference);
  if (!flags.plan.empty()) {
    if (!stored && !flags.reference.empty() && !contains(flags.reference, ":"))
      throw UsageError("--reference", "there is no directory " + flags.reference,
                       "Check the path.");
    if (!((stored ? "" : flags.reference) + flags.candidate + flags.model + flags.workload)
             .empty()) {
      throw UsageError(
          "", "--reference, --candidate, --model and --workload are for a run without a plan",
          "Put these settings in " + flags.plan + ".");
    }
    Plan plan = load_plan(flags.plan, true);
    return stored ? with_stored_reference(std::move(plan), flags.reference) : plan;
  }
  if (flags.reference.empty() || flags.candidate.empty()) {
    throw UsageError("", "there is nothing to compare",
                     "Give a plan, or both --reference URL and --candidate URL.");
  }
  Plan plan{.folder = std::filesystem::current_path(),
            .workload = {.file = flags.workload},
            .reference = stored ? "" : "reference"};
  for (const auto& [name, url] : {std::pair<std::string, std::string>{"reference", flags.reference},
                                  {"candidate", flags.candidate}}) {
    if (stored && name == "reference") continue;
    parse_url(url, "--" + name);
    plan.platforms.push_back(
        {.name = name, .where = "--" + name, .url = url, .model = flags.model});
  }
  return stored ? with_stored_reference(std::move(plan), flags.reference) : plan;
}

// Splits a flag's comma-separated values, and checks each against the known names.
std::set<std::string> parse_name_lists(const std::string& flag,
                                       const std::vector<std::string>& values,
                                       const std::vector<std::string>& known) {
  std::set<std::string> names;
  for (const std::string& value : values) {
    for (const std::string& item : split(value, ','))
      names.insert(one_of(flag, std::string(trim(item)), known));
  }
  return names;
}

std::vector<std::string> platforms_to_run(const Plan& plan, const RunFlags& flags) {
  std::vector<std::string> names;
  for (const Role role : all_of_enum<Role>()) {
    for (const Platform& platform : plan.platforms) {
      if (role_of(plan, platform) == role && !is_stored(plan, platform))
        names.push_back(platform.name);
    }
  }
  const std::set<std::string> wanted = parse_name_lists("--platform", flags.platforms, names);
  if (!wanted.empty())
    std::erase_if(names, [&](const std::string& name) { return !wanted.contains(name); });
  return names;
}

std::filesystem::path unused_folder(const Plan& plan, Instant began) {
  std::string name = plan.name.substr(0, 60);
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; }, '-');
  const auto seconds =
      std::chrono::duration_cast<std::chrono::seconds>(began.time_since_epoch()).count();
  const std::string stem = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", name, fmt::gmtime(seconds));
  std::string folder = stem;
  for (int copy = 2; std::filesystem::exists(folder); ++copy)
    folder = fmt::format("{}-{}", stem, copy);
  return folder;
}

Pilot pilot_from(const RunFlags& flags) {
  if (flags.resume && flags.out.empty())
    throw UsageError("--resume", "it is not said which run", "Add --out DIR.");
  Plan plan = plan_from(flags);
  plan.quick = flags.quick;
  if (const auto only = parse_name_lists("--only", flags.only, all_names<Stage>()); !only.empty()) {
    std::erase_if(plan.stage_choice.only.emplace(all_of_enum<Stage>()),
                  [&](Stage stage) { return !only.contains(std::string(name_of(stage))); });
    select_stages(plan);
  }
  limit_hosted_loads(plan);
  Pilot pilot{.plan = plan, .resume = flags.resume, .keeps_going = flags.keep_going};
  // Outside the braces: g++ 12 destroys a nested aggregate twice if a later initializer throws.
  pilot.workload = load_workload(plan.workload);
  pilot.platforms = platforms_to_run(plan, flags);
  pilot.header = {program_version(), now(), without_secrets(plan),
                  correctness::facts_of(pilot.workload), true};
  pilot.folder = flags.out.empty() ? unused_folder(plan, pilot.header.began)
                                   : std::filesystem::path(flags.out);
  pilot.on_progress = interim_reporter(pilot.folder);
  if (pilot.header.workload.chat_only && plan.workload.api == Api::completions) {
    throw UsageError(
        plan.workload.file,
        "it has rows with messages, tools or images, which the completions API can't carry",
        "Take `api` out of the plan.");
  }
  return pilot;
}

void conclude_early(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / evidence_file)) return;
  const std::string advice =
      "To go on, run the same command with: --resume --out " + shell_word(folder.string());
  try {
    conclude(folder, load_evidence(folder));
  } catch (const DiskFull&) {
    return say("Make room. " + advice);
  }
  say(advice);
}

int run(const RunFlags& flags) {
  const Pilot pilot = pilot_from(flags);
  for (const std::string& folder : {pilot.folder.string(), pilot.plan.reference_run}) {
    if (std::filesystem::exists(std::filesystem::path(folder) / evidence_file) && !folder.empty() &&
        bench::is_bench_folder(folder))
      throw UsageError(folder, "it holds a run of `bench`, not of a plan",
                       "Name another directory.");
  }
  if (flags.dry_run) {
    for (const std::string& line : describe_pilot(pilot))
      fmt::print("{}\n", printable(redacted(line), 100000));
    return exit_code::success;
  }
  if (flags.plan.empty() && !flags.quick)
    say("A full run can take hours. --quick caps the effort, and Ctrl-C keeps what is finished.");
  try {
    run_pilot(pilot);
  } catch (const Interrupted&) {
    conclude_early(pilot.folder);
    throw;
  } catch (const DiskFull&) {
    conclude_early(pilot.folder);
    throw;
  } catch (const Stopped&) {
    conclude_early(pilot.folder);
    throw;
  }
  std::error_code ignored;
  say("The evidence takes " +
      format_bytes(
          static_cast<double>(std::filesystem::file_size(pilot.folder / evidence_file, ignored))) +
      " on disk.");
  // The evidence is reloaded from the file, as `judge` does, so that the two can't differ.
  return conclude(pilot.folder, load_evidence(pilot.folder));
}

}  // namespace

Subcommand run_command() {
  const auto flags = std::make_shared<RunFlags>();
  return {
      "run",
      "Run a pilot, judge it and write the report",
      "  shakedown run --reference http://gpu-1:8000 --candidate http://npu-1:8000 --quick\n"
      "  shakedown run plan.yaml --dry-run\n"
      "  shakedown run plan.yaml --out runs/pilot --resume\n"
      "  shakedown run plan.yaml --reference runs/accepted\n\n"
      "A candidate is loaded to its limit. A reference gets two requests at a time, unless the\n"
      "plan says that it is `dedicated`. Keys come from SHAKEDOWN_REFERENCE_API_KEY and\n"
      "SHAKEDOWN_CANDIDATE_API_KEY, or from a plan's `api_key_env`.\n\n" +
          verdict_exit_codes(),
      {{"PLAN", "", "The plan, a YAML file", &flags->plan},
       {"--reference", "URL|DIR", "The trusted server, for a run without a plan; or an earlier run",
        &flags->reference},
       {"--candidate", "URL", "The server on trial, for a run without a plan", &flags->candidate},
       {"--model", "NAME", "Default: the one that each server lists", &flags->model},
       {"--workload", "FILE", "Your prompts; default: built-in ones", &flags->workload},
       {"--out", "DIR", "The run's directory; default: a new one under runs/", &flags->out},
       {"--only", "STAGE,...", "From " + join(all_names<Stage>()), &flags->only},
       {"--platform", "NAME", "Contact only this platform. Repeatable; see `score` and `merge`",
        &flags->platforms},
       {"--quick", "", "Cap the effort; clear cases are still decided", &flags->quick},
       {"--keep-going", "", "Go on with a candidate that has already failed", &flags->keep_going},
       {"--dry-run", "", "Say what would be sent and run, and do nothing", &flags->dry_run},
       {"--resume", "", "Finish the run in --out, keeping what is done", &flags->resume}},
      [flags] { return run(*flags); }};
}

}  // namespace shakedown
