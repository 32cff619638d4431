// Load comes first, so that correctness also sees what load leaves behind. The capability stage
// and the drills come last, since they may bring a server down.
#include "run/pilot.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/progress.hpp"
#include "judge/inquiry.hpp"
#include "run/below_server.hpp"
#include "run/correctness.hpp"
#include "run/fleet.hpp"
#include "run/imports.hpp"
#include "run/provenance.hpp"
#include "run/rounds.hpp"
#include "run/stages.hpp"
#include "run/stored_choices.hpp"
#include "run/stored_reference.hpp"
#include "run/toggles.hpp"
#include "store/codec.hpp"
#include "store/format.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

struct Run {
  Journal& journal;
  Fleet& fleet;
  Pool pool;
  std::optional<StoredReference> stored;
  std::vector<std::string> platforms;  // Also those without a server.

  [[nodiscard]] const Plan& plan() const { return journal.plan(); }
  [[nodiscard]] bool is_due(const std::string& name, Stage stage) const {
    return selected(plan(), stage) && !journal.evidence.of(name).finished.contains(stage);
  }
  [[nodiscard]] bool can_score() const {
    return stored || (std::ranges::count(fleet.names(), plan().reference) > 0 &&
                      !fleet.is_down(plan().reference));
  }
};

void mark_done(Run& run, const std::string& name, Stage stage) {
  if (run.is_due(name, stage))
    run.journal.note(*find_platform(run.plan(), name), std::string(name_of(stage)),
                     StageDone{stage});
}

void run_stage(Run& run, const std::string& name, Stage stage, void (*work)(Journal&, Server&)) {
  if (!run.is_due(name, stage)) return;
  run.fleet.visit(
      name, stage,
      [&](Server& server) {
        work(run.journal, server);
        mark_done(run, name, stage);
      },
      true);
}

void score_all(Run& run) {
  if (run.stored) return score_from_stored(run.journal, *run.stored);
  const Evidence& evidence = run.journal.evidence;
  const bool pending = std::ranges::any_of(evidence.platforms, [](const auto& entry) {
    return !unscored_answers(entry.second).empty();
  });
  if (!run.can_score() || (!pending && next_controls(evidence, run.pool).empty())) return;
  run.fleet.visit(run.plan().reference, Stage::correctness, [&](const Server& reference) {
    score_pending(run.journal, reference, run.pool);
  });
}

// A stored run has answers to one fixed sample, so all of it is asked once the first look is clear.
bool owes_whole_sample(const Run& run, const Platform& platform) {
  const PlatformEvidence& own = run.journal.evidence.of(platform.name);
  if (!run.stored || own.answers.empty() || !unscored_answers(own).empty()) return false;
  const Needs needs = needs_of(run.journal.evidence, platform);
  const bool doubted = std::ranges::any_of(needs.more, [](const Growth& growth) {
    return growth.condition == Condition::alone && growth.suspicious;
  });
  return !needs.settled && (!doubted || std::ssize(own.answers) >= Tolerance{}.prompts);
}

void end_answers(Run& run, const std::string& name) {
  const bool keeps = keeps_choices(run.plan()) && name != run.plan().baseline &&
                     run.is_due(name, Stage::correctness);
  const Batch cases = keeps ? cases_to_keep(run.journal.evidence.of(name)) : Batch{};
  if (!cases.empty())
    run.fleet.visit(name, Stage::correctness,
                    [&](const Server& server) { keep_answers(run.journal, server, cases); });
  mark_done(run, name, Stage::correctness);
}

// Returns whether it asked anything.
bool gather_more(Run& run, const std::string& name) {
  const Plan& plan = run.plan();
  const bool is_reference = name == plan.reference;
  // By itself, a platform answers a whole sample, so that the run can be the reference later.
  if (!selected(plan, Stage::correctness) || (is_reference && run.fleet.names().size() > 1))
    return false;
  if (run.fleet.is_down(name) || run.fleet.is_down(plan.reference)) return false;
  // The sample depends on the profile, which a launched server has only after its first visit.
  if (!run.journal.evidence.of(name).profile)
    run.fleet.visit(name, Stage::correctness, [](const Server& /*server*/) {});
  const bool lacks_baseline =
      !plan.baseline.empty() && std::ranges::count(run.fleet.names(), plan.baseline) == 0;
  const bool at_once = is_reference || !run.can_score() || lacks_baseline ||
                       run.fleet.launches_slowly() ||
                       owes_whole_sample(run, *find_platform(plan, name));
  const auto batches =
      next_batches(run.journal.evidence, run.pool, *find_platform(plan, name), at_once);
  if (!batches.empty())
    run.fleet.visit(name, Stage::correctness,
                    [&](const Server& server) { gather(run.journal, server, batches); });
  if (run.fleet.is_down(name)) return !batches.empty();
  // The baseline's sample is fixed, and candidates are judged against it from their first look.
  if (batches.empty() || name == plan.baseline) end_answers(run, name);
  return !batches.empty();
}

void drill(Run& run, const std::string& name) {
  const Plan& plan = run.plan();
  const Platform& platform = *find_platform(plan, name);
  // The correctness stage says more than the reference's canaries could, and saves a launch.
  const bool lends_canaries =
      name == plan.reference && !(is_started(platform) && selected(plan, Stage::correctness));
  if (is_drilled(plan, platform) || lends_canaries)
    return run_stage(run, name, Stage::operations, run_operations);
  if (!run.fleet.is_down(name)) mark_done(run, name, Stage::operations);
}

// Returns false if a search was cut short. The later stages would then measure the wrong server.
bool choose_toggles(Run& run) {
  bool finished = true;
  for (const std::string& name : run.fleet.names()) {
    if (run.is_due(name, Stage::toggles)) {
      const bool done = run_toggles({run.journal, run.fleet, run.pool, run.stored}, name);
      if (done) mark_done(run, name, Stage::toggles);
      finished = finished && done;
    }
    if (const auto& chosen = run.journal.evidence.of(name).toggles.chosen)
      run.fleet.set_toggles(name, *chosen);
  }
  return finished;
}

void run_stages(Run& run) {
  if (!choose_toggles(run)) return;
  const Plan& plan = run.plan();
  if (!std::ranges::all_of(plan.stages, needs_server)) run.fleet.leave();
  for (const std::string& name : run.platforms)
    run_below_server(run.journal, *find_platform(run.fleet.plan(), name));
  const std::vector<std::string>& names = run.fleet.names();
  const bool scores = selected(plan, Stage::correctness);
  for (const std::string& name : names) {
    run_stage(run, name, Stage::performance, [](Journal& journal, Server& server) {
      run_performance(journal, server);
      run_rounds(journal, server);
    });
    if (scores && name == plan.reference) score_all(run);
    gather_more(run, name);
  }
  for (bool asked = scores; asked;) {
    score_all(run);
    asked = false;
    for (const std::string& name : names) asked |= gather_more(run, name);
  }
  if (selected(plan, Stage::performance) && !rows_to_control(run.journal.evidence).empty()) {
    run.fleet.visit(plan.reference, Stage::performance,
                    [&](Server& reference) { run_row_controls(run.journal, reference); });
  }
  for (const std::string& name : names) run_stage(run, name, Stage::capability, run_capability);
  for (const std::string& name : names) drill(run, name);
}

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
