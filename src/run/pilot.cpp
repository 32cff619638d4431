#include "run/pilot.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "run/below_server.hpp"
#include "run/fleet.hpp"
#include "run/imports.hpp"
#include "run/provenance.hpp"
#include "run/stage_order.hpp"
#include "run/stored_reference.hpp"
#include "store/codec.hpp"
#include "store/format.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

// Where a plan lies and on which lines its platforms stand may change between two starts.
std::string essence(RunHeader header) {
  header.began = {};
  header.program_version.clear();
  header.plan.folder.clear();
  header.plan.workload.file.clear();
  header.plan.reference_run.clear();
  header.plan.model_config_file.clear();
  for (TenantSettings& tenant : header.plan.workload.traffic.tenants) tenant.file.clear();
  for (Platform& platform : header.plan.platforms) platform.where.clear();
  return encode(header);
}

void prepare_resumption(const Pilot& pilot, const RunHeader& header) {
  if (essence(load_evidence(pilot.folder, Timings::left_out).run) != essence(header)) {
    throw UsageError(pilot.folder, "that run had another plan, workload or flags",
                     "Resume with the same ones, or choose another --out. For new limits or "
                     "prices, use `shakedown judge --plan`.");
  }
  if (!run_pending_repairs(pilot.folder, pilot.plan)) {
    throw UsageError(pilot.folder, "a fault of the earlier run could not be undone",
                     "Mend the command, and give that plan to `shakedown repair DIR --plan PLAN`.");
  }
}

// A run that a mistake in the plan stopped at once would only block the corrected one.
void discard_if_hollow(const std::filesystem::path& folder, bool made_folder) {
  const Evidence evidence = load_evidence(folder, Timings::left_out);
  std::error_code ignored;
  for (const auto& [name, own] : evidence.platforms) {
    const bool measured =
        ((!own.steps.empty() || !own.agent_runs.empty() ||
          std::ranges::any_of(own.training_logs,
                              [](const auto& log) { return log.exit.has_value(); })) &&
         !own.earlier) ||
        (own.profile && name != evidence.plan().reference);
    if (std::ranges::count(own.storage, "", &StorageRun::file) > 0) return;
    if (measured || !pending_repairs(own.repairs).empty()) return;
  }
  for (const Platform& platform : evidence.plan().platforms)
    std::filesystem::remove(folder / "logs" / (platform.name + ".log"), ignored);
  std::filesystem::remove(folder / "logs", ignored);
  for (const std::string suffix : {"", "-wal", "-shm"})
    std::filesystem::remove(folder / (evidence_file + suffix), ignored);
  if (made_folder) std::filesystem::remove(folder, ignored);
}

// The plan's header, with what the files that it names add to it.
RunHeader full_header(const Pilot& pilot, const Imports& imports,
                      const std::optional<StoredReference>& stored) {
  RunHeader header = pilot.header;
  Plan& plan = header.plan;
  settle_imported_stages(imports, plan);
  if (stored)
    *std::ranges::find(plan.platforms, plan.reference, &Platform::name) = stored->settings;
  return header;
}

void run_in_journal(const Pilot& pilot, Fleet& fleet, const Imports& imports,
                    std::optional<StoredReference> stored) {
  Journal journal(pilot.folder, pilot.workload);
  const std::unique_ptr<Fleet, void (*)(Fleet*)> leaving(&fleet, [](Fleet* up) { up->leave(); });
  if (stored) adopt(journal, pilot.plan.reference_run, *stored);
  fleet.enter(journal);
  record_imports(journal, imports);
  for (const std::string& name : pilot.platforms) {
    if (std::ranges::count(fleet.names(), name) == 0)
      record_provenance(journal, pilot.plan, *find_platform(pilot.plan, name), "");
  }
  Run run{journal, fleet, pool_of(journal.workload, pilot.plan.seed), std::move(stored),
          pilot.platforms};
  run_stages(run);
  journal.recorder.flush();
}

}  // namespace

void run_pilot(const Pilot& pilot) {
  const bool resumes = pilot.resume && std::filesystem::exists(pilot.folder / evidence_file);
  const Imports imports = read_imports(pilot.plan, pilot.platforms);
  std::optional<StoredReference> stored;
  if (!pilot.plan.reference_run.empty())
    stored = load_stored_reference(pilot.plan, pilot.header.workload);
  const RunHeader header = full_header(pilot, imports, stored);
  if (resumes) prepare_resumption(pilot, header);
  Plan staged = pilot.plan;
  staged.stages = header.plan.stages;
  std::vector<std::string> servers;
  for (const std::string& name : pilot.platforms) {
    const Platform& platform = *find_platform(pilot.plan, name);
    check_equipment(staged, platform, true);
    if (has_server(platform) && std::ranges::any_of(pilot.plan.stages, needs_server))
      servers.push_back(name);
  }
  Fleet fleet(pilot.plan, servers, pilot.header.workload.chat_only);
  const bool makes_folder = !std::filesystem::exists(pilot.folder);
  if (!resumes) Recorder::create(pilot.folder, header);
  try {
    run_in_journal(pilot, fleet, imports, std::move(stored));
  } catch (const UsageError&) {
    if (!resumes) discard_if_hollow(pilot.folder, makes_folder);
    throw;
  }
}

void score_run(const std::filesystem::path& folder, const Platform& reference) {
  Journal journal(folder, {});
  Plan plan = journal.plan();
  Platform& scorer = *std::ranges::find(plan.platforms, plan.reference, &Platform::name);
  scorer = reference;
  scorer.deployment = {};
  scorer.background = {};
  scorer.env.clear();
  for (const auto& [name, evidence] : journal.evidence.platforms) {
    if (evidence.profile) plan.workload.api = evidence.profile->api;
  }
  Fleet fleet(plan, {plan.reference}, false);
  fleet.enter(journal);
  Run run{journal, fleet};
  score_all(run);
  journal.recorder.flush();
}

}  // namespace shakedown
