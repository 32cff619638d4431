// Whether one answer shows a fault, for the findings that count answers.

#include "base/text.hpp"
#include "measure/degeneration.hpp"
#include "replay/reproducer.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/measure/tasks.hpp"
#include "stages/performance/checks/load_points.hpp"

namespace shakedown::replay {
namespace {

// Whether all of the finding's own answers have this flaw.
bool is_the_flaw(const Reproducer& reproducer, Flaw flaw) {
  return std::ranges::all_of(reproducer.stored.records().answers, [&](const Answer& answer) {
    return !has_item(reproducer.finding.answers, answer.number) || has_flaw(answer, flaw);
  });
}

// If the reference does the same, or would have chosen every token, the flaw is the model's.
bool shows_flaw(const Reproducer& reproducer, const Answer& answer) {
  const bool matches_reference = answer.score && !answer.reply.picks.empty() &&
                                 summed_margin(answer) == 0 &&
                                 answer.score->positions.size() >= answer.reply.picks.size();
  return std::ranges::any_of(all_of_enum<Flaw>(), [&](Flaw flaw) {
    if (!has_flaw(answer, flaw) || !is_the_flaw(reproducer, flaw)) return false;
    const Answer* control = control_of(reproducer.run(), answer.asked);
    return (control == nullptr || !has_flaw(*control, flaw)) &&
           (!matches_reference || flaw == Flaw::cut_short);
  });
}

std::optional<bool> loses_task(const Reproducer& reproducer, const Answer& answer) {
  const Answer* control = control_of(reproducer.run(), answer.asked);
  if (answer.asked.condition != Condition::task || control == nullptr) return std::nullopt;
  const std::string& check = reproducer.finding.check;
  std::optional<bool> right;
  if (check == "task_decisions") {
    right = correctness::decides_alike(answer, *control);
  } else {
    auto* succeeds =
        check == "task_json" ? correctness::gives_valid_json : correctness::gives_expected;
    if (check == "task_tools") succeeds = correctness::calls_tool;
    Answer there = *control;
    there.asked = answer.asked;
    if (succeeds(there).value_or(false)) right = succeeds(answer);
  }
  return right ? std::optional(!*right) : std::nullopt;
}

std::optional<bool> goes_unanswered(const Reproducer& reproducer, const StoredRequest& original,
                                    const Outcome& outcome) {
  if (original.is_case() ? outcome.completed() : outcome.ok()) return false;
  const Case& asked = original.answer.asked;
  const bool excused =
      original.is_case()
          ? correctness::is_excused(asked, outcome, control_of(reproducer.run(), asked))
          : outcome.ending == Ending::client_fault ||
                performance::bad_rows(reproducer.run().reference()).contains(original.row);
  return excused ? std::nullopt : std::optional(true);
}

}  // namespace

std::optional<bool> is_faulty(const Reproducer& reproducer, const StoredRequest& original,
                              const Answer& answer) {
  if (reproducer.fault == FaultKind::failure)
    return goes_unanswered(reproducer, original, answer.outcome);
  if (reproducer.fault == FaultKind::task) return loses_task(reproducer, answer);
  if (!answer.outcome.completed()) return std::nullopt;
  if (reproducer.fault == FaultKind::leak)
    return !leaked_words(answer, reproducer.stored.records().answers).empty();
  if (reproducer.fault == FaultKind::thinking) {
    const Answer* control = control_of(reproducer.run(), answer.asked);
    if (answer.asked.condition != Condition::after_thinking || control == nullptr)
      return std::nullopt;
    return correctness::thinks_otherwise(answer, *control);
  }
  if (answer.asked.condition == Condition::sampled) return std::nullopt;
  return reproducer.fault == FaultKind::degeneration ? shows_flaw(reproducer, answer)
                                                     : is_wild(answer);
}

}  // namespace shakedown::replay
