#include "run/stored_reference.hpp"

#include "base/error.hpp"
#include "probe/scoring.hpp"
#include "run/correctness.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

// Up to and including the first split, a score is the reference's own greedy path.
std::vector<Pick> path_in(const Score& score) {
  std::vector<Pick> path;
  for (const Position& position : score.positions) {
    if (position.top.empty()) break;
    path.push_back({position.top.front(), position.top});
    if (position.top.front().text != position.token.text) break;
  }
  return path;
}

}  // namespace

StoredReference load_stored_reference(const Plan& plan, const WorkloadFacts& workload) {
  const Evidence earlier = load_evidence(plan.reference_run);
  if (earlier.run.workload.digest != workload.digest || earlier.plan().seed != plan.seed) {
    throw UsageError(plan.reference_run,
                     "that run had another workload or seed, so it has no answers to these prompts",
                     "Use the same workload and seed, or a live reference.");
  }
  StoredReference stored{earlier.reference()};
  for (const auto& [name, evidence] : earlier.platforms) {
    for (const Answer& answer : evidence.answers) {
      if (!answer.score || is_steered(answer.asked)) continue;
      std::vector<Pick> path = path_in(*answer.score);
      std::vector<Pick>& longest = stored.choices[identity(answer.asked.prompt)];
      if (path.size() > longest.size()) longest = std::move(path);
    }
  }
  if (stored.choices.empty() || !stored.evidence.profile) {
    throw UsageError(plan.reference_run, "the reference scored nothing in that run",
                     "Make one with `shakedown run PLAN --platform REFERENCE`.");
  }
  return stored;
}

void adopt(Journal& journal, const StoredReference& stored) {
  const std::string& name = journal.plan().reference;
  if (journal.evidence.reference().profile || !stored.evidence.profile) return;
  std::vector<Entry> entries{{name, *stored.evidence.profile}};
  for (const Answer& answer : stored.evidence.answers) entries.push_back({name, answer});
  for (const auto& [feature, trial] : stored.evidence.features) entries.push_back({name, trial});
  journal.finish(journal.recorder.begin_unit(name, "stored run"), std::move(entries));
}

void score_from_stored(Journal& journal, const StoredReference& stored) {
  static const std::vector<Pick> nothing;
  std::vector<Entry> entries;
  for (const auto& [name, evidence] : journal.evidence.platforms) {
    for (const Answer* answer : unscored_answers(evidence)) {
      const auto known = stored.choices.find(identity(answer->asked.prompt));
      entries.push_back(
          {name, Scored{answer->number, score_from_memory(*answer, known == stored.choices.end() ||
                                                                           is_steered(answer->asked)
                                                                       ? nothing
                                                                       : known->second)}});
    }
  }
  journal.finish(journal.recorder.begin_unit(journal.plan().reference, "score"),
                 std::move(entries));
}

}  // namespace shakedown
