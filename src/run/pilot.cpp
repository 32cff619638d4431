// Load comes first, so that correctness also sees what load leaves behind. The capability stage
// comes last, since its risky probes may bring a server down.
#include "run/pilot.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "run/correctness.hpp"
#include "run/fleet.hpp"
#include "run/stages.hpp"
#include "run/stored_reference.hpp"
#include "store/codec.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

struct Run {
  Journal& journal;
  Fleet& fleet;
  Pool pool;
  std::optional<StoredReference> stored;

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
      name,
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
  run.fleet.visit(run.plan().reference, [&](const Server& reference) {
    score_pending(run.journal, reference, run.pool);
  });
}

// Returns whether it asked anything.
bool gather_more(Run& run, const std::string& name) {
  const Plan& plan = run.plan();
  const bool is_reference = name == plan.reference;
  // By itself, the reference answers a whole sample, so that the run can stand in for it later.
  if (!selected(plan, Stage::correctness) || plan.reference.empty() ||
      (is_reference && run.fleet.names().size() > 1))
    return false;
  if (run.fleet.is_down(name) || run.fleet.is_down(plan.reference)) return false;
  // The sample depends on the profile, which a launched server has only after its first visit.
  if (!run.journal.evidence.of(name).profile)
    run.fleet.visit(name, [](const Server& /*server*/) {});
  const bool lacks_baseline =
      !plan.baseline.empty() && std::ranges::count(run.fleet.names(), plan.baseline) == 0;
  const bool at_once =
      is_reference || !run.can_score() || lacks_baseline || run.fleet.launches_slowly();
  const auto batches =
      next_batches(run.journal.evidence, run.pool, *find_platform(plan, name), at_once);
  if (!batches.empty())
    run.fleet.visit(name, [&](const Server& server) { gather(run.journal, server, batches); });
  if (run.fleet.is_down(name)) return !batches.empty();
  // The baseline's sample is fixed, and candidates are judged against it from their first look.
  if (batches.empty() || name == plan.baseline) mark_done(run, name, Stage::correctness);
  return !batches.empty();
}

void run_stages(Run& run) {
  const Plan& plan = run.plan();
  const std::vector<std::string>& names = run.fleet.names();
  const bool scores = selected(plan, Stage::correctness);
  for (const std::string& name : names) {
    run_stage(run, name, Stage::performance, run_performance);
    if (scores && name == plan.reference) score_all(run);
    gather_more(run, name);
  }
  for (bool asked = scores; asked;) {
    score_all(run);
    asked = false;
    for (const std::string& name : names) asked |= gather_more(run, name);
  }
  if (selected(plan, Stage::performance) && !rows_to_control(run.journal.evidence).empty()) {
    run.fleet.visit(plan.reference,
                    [&](Server& reference) { run_row_controls(run.journal, reference); });
  }
  for (const std::string& name : names) run_stage(run, name, Stage::capability, run_capability);
}

// Where a plan lies and on which lines its platforms stand may change between two starts.
std::string essence(RunHeader header) {
  header.began = {};
  header.program_version.clear();
  header.plan.folder.clear();
  header.plan.workload.file.clear();
  for (Platform& platform : header.plan.platforms) platform.where.clear();
  return encode(header);
}

}  // namespace

void run_pilot(const Pilot& pilot) {
  const bool exists = std::filesystem::exists(pilot.folder / "evidence.sqlite");
  if (exists && !pilot.resume) {
    throw UsageError(pilot.folder, "it holds a run already",
                     "Choose another --out, or add --resume to finish that run.");
  }
  if (exists && essence(load_evidence(pilot.folder).run) != essence(pilot.header)) {
    throw UsageError(pilot.folder, "that run had another plan, workload or flags",
                     "Resume with the same ones, or choose another --out. For new limits or "
                     "prices, use `shakedown judge --plan`.");
  }
  std::optional<StoredReference> stored;
  if (!pilot.plan.reference_run.empty())
    stored = load_stored_reference(pilot.plan, pilot.header.workload);
  Fleet fleet(pilot.plan, pilot.platforms, pilot.header.workload.chat_only);
  if (!exists) Recorder::create(pilot.folder, pilot.header);
  Journal journal(pilot.folder, pilot.workload);
  fleet.enter(journal);
  if (stored) adopt(journal, *stored);
  Run run{journal, fleet, pool_of(journal.workload, pilot.plan.seed), std::move(stored)};
  run_stages(run);
  journal.recorder.flush();
}

void score_run(const std::filesystem::path& folder, const Platform& reference) {
  Journal journal(folder, {});
  Plan plan = journal.plan();
  *std::ranges::find(plan.platforms, plan.reference, &Platform::name) = reference;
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
