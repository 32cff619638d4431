// Begins or resumes a run: its checks, its folder and its journal.
#pragma once

#include "runner/journal.hpp"

namespace shakedown {

struct Pilot {
  Plan plan;  // As the user wrote it; `header` has it without secrets.
  RunHeader header;
  Workload workload;
  std::vector<std::string> platforms;  // Those to contact, with the reference first.
  std::filesystem::path folder;
  bool resume = false;
  bool keeps_going = false;
  // Called between pieces of work, while nothing is being timed.
  std::function<void(const Evidence&)> on_progress = [](const Evidence& /*so_far*/) {};
};

// Gathers the evidence into the folder. Throws UsageError, and Interrupted.
void run_pilot(const Pilot& pilot);

// Caps the load of platforms whose price or address shows a hosted API, before any is contacted.
void limit_hosted_loads(Plan& plan);

// What run_pilot would do, in lines of text. It contacts nothing and runs nothing.
std::vector<std::string> describe_pilot(const Pilot& pilot);

// The stages that need no server: each looks at the platform's devices or disks directly.

// Throws UsageError for a platform that lacks what the selected stages need: a server, or with
// `contact`, a Python, PyTorch or device.
void check_stage_prerequisites(const Plan& plan, const Platform& platform, bool contact);

// Runs the stages that are selected and not finished, sampling telemetry meanwhile. No launched
// server may be up. `platform` is as the user wrote it, with its secrets.
void run_below_server(Journal& journal, const Platform& platform);

// Describes those stages for a dry run.
std::vector<std::string> describe_below_server(const Plan& plan, const Platform& platform);

// Joins runs of one workload on different platforms into a new run. The first one's requirements
// hold. Throws UsageError, and leaves the runs as they are.
void merge_runs(const std::vector<std::string>& folders, const std::filesystem::path& out);

// Scores a stored run's answers where the reference can be reached.

// Has `reference` score the answers, and give its controls. It replaces another scorer's work.
// Throws UsageError if it is a platform whose answers are on trial.
void score_run(const std::filesystem::path& folder, const Platform& reference);

// What must hold before a run goes on.

// Throws UsageError unless the folder holds a run of this plan with no fault left in place. Gives
// `plan` what that run had found out about its platforms.
Evidence open_for_resuming(const Pilot& pilot, const RunHeader& header, Plan& plan);

void copy_discovered_limits(const Plan& from, Plan& to);

// A count that grows with every unit of work that tests something.
std::size_t amount_of_evidence(const Evidence& evidence);

// Reads a plan and the files that it names.

// With `need_workload` false, the workload's file may be on another machine.
Plan load_plan(const std::string& file, bool need_workload);

// Remembers the secrets that a plan spells out or names, and returns it without them.
Plan without_secrets(Plan plan);

}  // namespace shakedown
