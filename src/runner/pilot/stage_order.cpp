// After a smoke test, load comes first, so that correctness also sees what load leaves behind. The
// capability stage and the drills come last, since they may bring a server down.

#include "runner/pilot/stage_order.hpp"

#include "runner/identity.hpp"
#include "runner/pilot/pilot.hpp"
#include "stages/capability/capability.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/run/traffic.hpp"
#include "stages/operations/operations.hpp"
#include "stages/operations/settings.hpp"
#include "stages/performance/performance.hpp"
#include "stages/performance/run/order.hpp"
#include "stages/toggles/run/run.hpp"

namespace shakedown {
namespace {

void mark_done(Run& run, const std::string& name, Stage stage) {
  if (run.is_due(name, stage))
    run.journal.note(*find_platform(run.plan(), name), std::string(name_of(stage)),
                     StageDone{stage});
}

// With every candidate out, the reference's other stages would compare with nothing.
bool are_all_ruled_out(const Run& run) {
  const Plan& plan = run.plan();
  const std::vector<std::string> candidates = filtered(run.platforms, [&](const std::string& name) {
    return role_of(plan, *find_platform(plan, name)) == Role::candidate;
  });
  return !candidates.empty() && std::ranges::all_of(candidates, [&](const std::string& name) {
    return is_ruled_out(run, *find_platform(plan, name));
  });
}

void run_stage(Run& run, const std::string& name, Stage stage, void (*work)(Journal&, Server&)) {
  const Platform& platform = *find_platform(run.plan(), name);
  if (!run.is_due(name, stage) || is_ruled_out(run, platform) || are_all_ruled_out(run)) return;
  run.fleet.visit(
      name, stage,
      [&](Server& server) {
        work(run.journal, server);
        correctness::screen_traffic(run.journal, platform);
        // Until these are scored, no verdict on the drills' answers can pass.
        if (stage == Stage::operations && selected(run.plan(), Stage::correctness)) {
          const correctness::TrafficStep step =
              correctness::next_traffic(run.journal.evidence, platform, !run.can_score());
          if (!step.picks.empty()) correctness::record_picks(run.journal, platform, step.picks);
        }
        mark_done(run, name, stage);
      },
      true);
  run.on_progress(run.journal.evidence);
}

// A stored reference covers one fixed sample, so all of it is asked once the first batch is clean.
bool needs_whole_sample(const Run& run, const Platform& platform) {
  const PlatformEvidence& recorded = run.journal.evidence.of(platform.name);
  if (!run.stored || recorded.answers.empty() || !correctness::unscored_answers(recorded).empty())
    return false;
  const correctness::NeededEvidence needs =
      correctness::needed_evidence(run.journal.evidence, platform);
  return !needs.fails_alone &&
         (needs.doubt_alone() == nullptr || std::ssize(recorded.answers) >= Tolerance{}.prompts);
}

void end_answers(Run& run, const std::string& name) {
  const bool keeps = keeps_choices(run.plan()) && name != run.plan().baseline &&
                     run.is_due(name, Stage::correctness);
  const correctness::CaseBatch cases =
      keeps ? cases_to_keep(run.journal.evidence.of(name)) : correctness::CaseBatch{};
  if (!cases.empty())
    run.fleet.visit(name, Stage::correctness, [&](const Server& server) {
      correctness::keep_answers(run.journal, server, cases);
    });
  if (keeps && !run.stored) keep_traffic(run, *find_platform(run.plan(), name));
  mark_done(run, name, Stage::correctness);
}

// The probe is needed only after a failure, but it is far cheaper than another launch would be.
void probe_while_up(Run& run, Server& server) {
  if (is_started(server.platform) && has_item(run.fleet.names(), run.plan().reference))
    correctness::probe_prefixes(run.journal, server);
}

void probe_causes(Run& run) {
  const Evidence& evidence = run.journal.evidence;
  for (const std::string& name : run.fleet.names()) {
    const Platform& platform = *find_platform(run.plan(), name);
    if (role_of(run.plan(), platform) != Role::candidate || evidence.of(name).answers.empty() ||
        !correctness::needed_evidence(evidence, platform).fails_alone)
      continue;
    for (const std::string& each : {name, run.plan().reference}) {
      if (correctness::lacks_prefixes(evidence.of(each)))
        run.fleet.visit(each, Stage::correctness,
                        [&](Server& server) { correctness::probe_prefixes(run.journal, server); });
    }
  }
}

// Returns whether it asked anything.
bool gather_more(Run& run, const std::string& name) {
  const Plan& plan = run.plan();
  const bool is_reference = name == plan.reference;
  // By itself, a platform answers a whole sample, so that the run can be the reference later.
  if (!selected(plan, Stage::correctness) || (is_reference && run.fleet.names().size() > 1))
    return false;
  if (run.fleet.is_down(name) || run.fleet.is_down(plan.reference)) return false;
  if (!run.keeps_going &&
      capability::lacks_cheap_requirement(run.journal.evidence, *find_platform(plan, name)))
    return false;
  // The sample depends on the profile, which a launched server has only after its first visit.
  if (!run.journal.evidence.of(name).profile) run.fleet.visit(name, Stage::correctness, {});
  if (!correctness::can_be_scored(run.journal.evidence, *find_platform(plan, name))) {
    mark_done(run, name, Stage::correctness);
    return false;
  }
  const bool lacks_baseline = !plan.baseline.empty() && !has_item(run.fleet.names(), plan.baseline);
  const bool at_once = is_reference || !run.can_score() || lacks_baseline ||
                       run.fleet.launches_slowly() ||
                       needs_whole_sample(run, *find_platform(plan, name));
  const auto batches = correctness::next_batches(run.journal.evidence, run.pool,
                                                 *find_platform(plan, name), at_once);
  if (!batches.empty())
    run.fleet.visit(name, Stage::correctness, [&](Server& server) {
      correctness::collect_answers(run.journal, server, batches);
      probe_while_up(run, server);
    });
  bool asked = !batches.empty();
  const bool is_blind = at_once && !run.stored;
  if (!asked || is_blind) asked |= gather_traffic(run, *find_platform(plan, name), is_blind);
  if (run.fleet.is_down(name)) return asked;
  // The baseline's sample is fixed, and candidates are judged against it from their first batch.
  if (!asked || name == plan.baseline) end_answers(run, name);
  return asked;
}

// Takes the closing fingerprint before the drills, which may change the server on purpose. A server
// that shakedown launches needs none, since nobody else replaces it.
void close_fingerprints(Run& run, const std::string& name) {
  const PlatformEvidence& recorded = run.journal.evidence.of(name);
  const bool was_measured = !recorded.steps.empty() || !recorded.answers.empty();
  if (!was_measured || run.fleet.running(name) == nullptr ||
      !recorded.all<operations::Drill>().empty() ||
      role_of(run.plan(), *find_platform(run.plan(), name)) != Role::candidate ||
      std::ranges::any_of(recorded.fingerprints, &Fingerprint::closing))
    return;
  run.fleet.visit(name, recorded.answers.empty() ? Stage::performance : Stage::correctness,
                  [&](const Server& server) { record_closing_fingerprint(run.journal, server); });
}

void drill(Run& run, const std::string& name) {
  const Plan& plan = run.plan();
  const Platform& platform = *find_platform(plan, name);
  // The correctness stage says more than the reference's canaries could, and saves a launch.
  const bool supplies_canaries =
      name == plan.reference && !(is_started(platform) && selected(plan, Stage::correctness));
  if (operations::is_drilled(plan, platform) || supplies_canaries)
    return run_stage(run, name, Stage::operations, operations::run_operations);
  if (!run.fleet.is_down(name)) mark_done(run, name, Stage::operations);
}

// Returns false if a search was cut short. The later stages would then measure the wrong server.
bool choose_toggles(Run& run) {
  bool finished = true;
  for (const std::string& name : run.fleet.names()) {
    if (run.is_due(name, Stage::toggles)) {
      const bool done = toggles::run_toggles({run.journal, run.fleet, run.pool, run.stored}, name);
      if (done) mark_done(run, name, Stage::toggles);
      finished = finished && done;
    }
    if (const auto& chosen = toggles::chosen_of(run.journal.evidence.of(name)))
      run.fleet.set_toggles(name, *chosen);
  }
  return finished;
}

// Loads each platform. Then answering and scoring take turns until the checks need no more.
void load_and_score(Run& run) {
  const Plan& plan = run.plan();
  const std::vector<std::string>& names = run.fleet.names();
  const bool scores = selected(plan, Stage::correctness);
  for (const std::string& name : names) {
    if (run.fleet.running(name) == nullptr) smoke_test(run, *find_platform(plan, name));
    run_stage(run, name, Stage::performance, [](Journal& journal, Server& server) {
      performance::run_performance(journal, server);
      performance::run_rounds(journal, server);
    });
    if (scores && name == plan.reference) score_all(run);
    gather_more(run, name);
  }
  for (bool asked = scores; asked;) {
    score_all(run);
    run.on_progress(run.journal.evidence);
    asked = false;
    for (const std::string& name : names) asked |= gather_more(run, name);
  }
  if (scores && !run.stored && run.can_score()) probe_causes(run);
  if (selected(plan, Stage::performance) &&
      !performance::rows_to_control(run.journal.evidence).empty()) {
    run.fleet.visit(plan.reference, Stage::performance, [&](Server& reference) {
      performance::run_row_controls(run.journal, reference);
    });
  }
}

// The drills come last, so their answers are picked and scored after all others.
void score_drills(Run& run) {
  for (bool picked = true; picked;) {
    score_all(run);
    picked = false;
    for (const std::string& name : run.fleet.names())
      picked |= run.can_score() && gather_traffic(run, *find_platform(run.plan(), name), false);
  }
}

}  // namespace

void score_all(Run& run) {
  if (run.stored) return score_from_stored(run.journal, *run.stored);
  const Evidence& evidence = run.journal.evidence;
  const bool pending = std::ranges::any_of(evidence.platforms, [](const auto& entry) {
    return !correctness::unscored_answers(entry.second).empty();
  });
  if (!run.can_score() || (!pending && correctness::next_controls(evidence, run.pool).empty()))
    return;
  run.fleet.visit(run.plan().reference, Stage::correctness, [&](Server& reference) {
    if (!decodes_greedily(reference.profile)) return;
    correctness::score_pending(run.journal, reference, run.pool);
    probe_while_up(run, reference);
  });
}

void run_stages(Run& run) {
  if (!choose_toggles(run)) return;
  const Plan& plan = run.plan();
  if (!std::ranges::all_of(plan.stages, needs_server)) run.fleet.stop_launched();
  for (const std::string& name : run.platforms)
    run_below_server(run.journal, *find_platform(run.fleet.plan(), name));
  const std::vector<std::string>& names = run.fleet.names();
  for (const std::string& name : names) {
    if (run.fleet.running(name) != nullptr) smoke_test(run, *find_platform(plan, name));
  }
  load_and_score(run);
  for (const Feature* each : features()) {
    if (each->run_on_server == nullptr) continue;
    for (const std::string& name : names) run_stage(run, name, *each->stage, each->run_on_server);
  }
  for (const std::string& name : names) close_fingerprints(run, name);
  for (const std::string& name : names) drill(run, name);
  if (selected(plan, Stage::correctness) && selected(plan, Stage::operations)) score_drills(run);
  // In a resumed run, a launched platform with nothing left to do may have changed too.
  for (const std::string& name : names) {
    const PlatformEvidence& recorded = run.journal.evidence.of(name);
    if (!run.fleet.is_registered(name) && !recorded.fingerprints.empty())
      run.fleet.visit(name, plan.stages.front(), {});
  }
}

}  // namespace shakedown
