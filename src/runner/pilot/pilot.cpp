#include "runner/pilot/pilot.hpp"

#include "agent/records.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cost/budget.hpp"
#include "imports/run/run.hpp"
#include "io/progress.hpp"
#include "io/signals.hpp"
#include "protocol/handshake.hpp"
#include "provenance/run/run.hpp"
#include "runner/pilot/forecast.hpp"
#include "runner/pilot/stage_order.hpp"
#include "stages/catalog.hpp"
#include "stages/storage/records.hpp"
#include "stages/training/records.hpp"
#include "store/format.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

// Removes a run that measured nothing, so that its folder does not block the corrected plan.
void remove_if_empty(const std::filesystem::path& folder, bool made_folder) {
  const Evidence evidence = load_evidence(folder, Timings::left_out);
  std::error_code ignored;
  for (const auto& [name, recorded] : evidence.platforms) {
    const bool measured =
        ((!recorded.steps.empty() || !recorded.all<agent::AgentRun>().empty() ||
          std::ranges::any_of(recorded.all<training::TrainingLog>(),
                              [](const auto& log) { return log.exit.has_value(); })) &&
         !recorded.earlier) ||
        (recorded.profile && name != evidence.plan().reference);
    if (has_item(recorded.all<storage::StorageRun>(), "", &storage::StorageRun::file)) return;
    if (measured || recorded.halt || !pending_repairs(recorded.repairs).empty()) return;
  }
  for (const Platform& platform : evidence.plan().platforms)
    std::filesystem::remove(folder / "logs" / (platform.name + ".log"), ignored);
  std::filesystem::remove(folder / "logs", ignored);
  remove_evidence(folder, made_folder);
}

// The plan's header, with what the files that it names add to it.
RunHeader full_header(const Pilot& pilot, const imports::ImportedFiles& imports,
                      const std::optional<StoredReference>& stored) {
  RunHeader header = pilot.header;
  Plan& plan = header.plan;
  imports::select_imported_stages(imports, plan);
  if (stored)
    *std::ranges::find(plan.platforms, plan.reference, &Platform::name) = stored->settings;
  return header;
}

bool is_out_of_time(const Pilot& pilot, const Consumed& consumed) {
  const std::optional<Duration>& time = pilot.plan.budget.time;
  return time && BudgetTracker(pilot.plan, consumed).run_time() >= *time && pilot.resume &&
         std::ranges::any_of(load_evidence(pilot.folder, Timings::left_out).platforms,
                             [](const auto& entry) { return entry.second.halt.has_value(); });
}

void record_end_of_time(Journal& journal, const std::vector<std::string>& names) {
  const Halt halt{.cause = HaltCause::time,
                  .limit = to_seconds(journal.plan().budget.time.value_or(0s))};
  say("Stopped: " + describe(halt) + ".");
  for (const std::string& name : names) {
    if (!is_finished(journal.evidence, name))
      journal.note(*find_platform(journal.plan(), name), "halt", halt);
  }
}

void gather_evidence(const Pilot& pilot, Journal& journal, Fleet& fleet,
                     const imports::ImportedFiles& imports, std::optional<StoredReference> stored) {
  if (stored) copy_stored_reference(journal, pilot.plan.reference_run, *stored);
  imports::record_imports(journal, imports);
  fleet.attach(journal);
  for (const std::string& name : pilot.platforms) {
    if (!has_item(fleet.names(), name))
      provenance::record_provenance(journal, pilot.plan, *find_platform(pilot.plan, name), "");
  }
  Run run{
      journal,           fleet,           correctness::pool_of(journal.workload, pilot.plan.seed),
      std::move(stored), pilot.platforms, pilot.keeps_going,
      pilot.on_progress};
  run_stages(run);
}

void run_in_journal(const Pilot& pilot, const RunHeader& header, Fleet& fleet,
                    const imports::ImportedFiles& imports, std::optional<StoredReference> stored) {
  Journal journal(pilot.folder, pilot.workload);
  if (pilot.resume) {
    journal.evidence.run.plan = header.plan;
    journal.recorder.replace_header(journal.evidence.run);
  }
  fleet.spending().record(journal);  // The first contact leaves no exchanges.
  const std::size_t before = amount_of_evidence(journal.evidence);
  if (const auto& time = header.plan.budget.time)
    interrupt_at(now() + *time - fleet.spending().run_time());
  std::exception_ptr stop;
  try {
    gather_evidence(pilot, journal, fleet, imports, std::move(stored));
  } catch (const Interrupted&) {
    if (signals_caught() > 0) stop = std::current_exception();
    if (!stop) record_end_of_time(journal, pilot.platforms);
  } catch (...) {
    stop = std::current_exception();
  }
  interrupt_at(Instant::max());
  fleet.stop_launched();
  fleet.spending().record(journal);
  if (stop) std::rethrow_exception(stop);
  journal.recorder.flush();
  if (pilot.resume && amount_of_evidence(journal.evidence) == before)
    say("This start tested nothing new. The verdict rests on what the run held already.");
}

}  // namespace

void run_pilot(const Pilot& pilot) {
  const imports::ImportedFiles imports = imports::read_imports(pilot.plan, pilot.platforms);
  std::optional<StoredReference> stored;
  if (!pilot.plan.reference_run.empty())
    stored = load_stored_reference(pilot.plan, pilot.header.workload);
  RunHeader header = full_header(pilot, imports, stored);
  Plan staged = pilot.plan;
  staged.stages = header.plan.stages;
  const Consumed consumed =
      pilot.resume ? consumed_in(pilot.folder, open_for_resuming(pilot, header, staged))
                   : Consumed{};
  if (is_out_of_time(pilot, consumed))
    return say("The time budget is used up, so nothing was sent.");
  std::vector<std::string> servers;
  for (const std::string& name : pilot.platforms) {
    const Platform& platform = *find_platform(pilot.plan, name);
    check_stage_prerequisites(staged, platform, true);
    if (has_server(platform) && std::ranges::any_of(staged.stages, needs_server))
      servers.push_back(name);
  }
  if (!servers.empty()) check_free_space(pilot);
  Fleet fleet(staged, servers, pilot.header.workload.chat_only, consumed);
  copy_discovered_limits(fleet.plan(), header.plan);
  const bool makes_folder = !std::filesystem::exists(pilot.folder);
  if (!pilot.resume) Recorder::create(pilot.folder, header);
  try {
    run_in_journal(pilot, header, fleet, imports, std::move(stored));
  } catch (const UsageError&) {
    if (!pilot.resume) remove_if_empty(pilot.folder, makes_folder);
    throw;
  }
}

void limit_hosted_loads(Plan& plan) {
  for (Platform& platform : plan.platforms) {
    const std::string url = replace_all(platform.url, "{port}", "1");
    cost::limit_load(plan, platform,
                     url.empty() ? "" : hosted_by_name(parse_url(url, platform.where).host));
  }
}

}  // namespace shakedown
