// Drift against the limit, condition by condition.
//
// A condition fails when it, or any slice of it, lies above the limit by a t test over prompts,
// with Holm's correction across them all. Passing is harder. The main conditions need enough
// prompts, and an upper bound below the limit that allows for one more bad token than was seen.
// The others are screens, too costly to sample so far: they must rule out a stated multiple of the
// limit. In both kinds a slice that looks wrong blocks a pass until more answers settle it.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/slices.hpp"
#include "measure/margin.hpp"
#include "stats/tests.hpp"

namespace shakedown {
namespace {

struct Trial {
  Condition condition;
  Area area;
  // The reference may itself go wrong on such input, so it must pass before another can fail.
  bool needs_control;
  std::string_view advice;
  std::vector<Slice> slices;
};

std::vector<Trial> drift_trials() {
  return {
      {Condition::alone, Area::numerical_faults, false,
       "Compare the checkpoint, precision, chat template and RoPE settings with the reference's."},
      {Condition::under_load, Area::parallelism, false,
       "Switch off graph capture, speculation and chunked prefill in turn, and run again."},
      {Condition::long_prompts, Area::numerical_faults, true,
       "Check the context and RoPE settings, and try another attention back end."},
      {Condition::block_boundaries, Area::advanced_features, true,
       "Try another block size, or switch off chunked prefill."},
      {Condition::late_in_answer, Area::numerical_faults, true,
       "Check the KV cache's precision, and switch off speculation."},
      {Condition::warm_cache, Area::advanced_features, true,
       "Switch off prefix caching, and run again."},
      {Condition::images, Area::operator_support, true,
       "Compare the image preprocessing and the vision tower's precision."},
      {Condition::logprobs_off, Area::advanced_features, false,
       "Look for a fast path that is taken only without logprobs, such as speculation."},
      {Condition::isolation, Area::numerical_faults, false,
       "Look for cache that one request leaves to the next."},
      {Condition::task, Area::numerical_faults, false, "Read the worst answers in the report."},
  };
}

void test_slices(std::vector<Trial>& trials, double limit) {
  std::vector<Slice*> all;
  std::vector<double> chances;
  for (Trial& trial : trials) {
    for (Slice& slice : trial.slices) {
      all.push_back(&slice);
      chances.push_back(chance_above(slice.drift.low, limit));
    }
  }
  const std::vector<double> levels = holm_levels(chances, fail_alpha);
  for (std::size_t i = 0; i < all.size(); ++i) {
    Slice& slice = *all[i];
    slice.alpha = levels[i];
    slice.fails = chances[i] < levels[i];
    slice.suspicious = slice.drift.high.sum > (limit * slice.drift.high.size) + 1;
    // There are no more task rows to ask, so one stray token must not hold up the verdict.
    if (slice.growth.condition == Condition::task)
      slice.suspicious &= chance_above(slice.drift.high, limit) < 0.05;
  }
}

Interval interval_of(const Slice& slice) {
  return {slice.drift.low.value(),
          lower_bound(slice.drift.low, slice.fails ? slice.alpha : pass_alpha),
          upper_bound(slice.drift.high, margin_clip, pass_alpha)};
}

std::string in_words(const Slice& slice, double limit) {
  const Interval drift = interval_of(slice);
  return fmt::format("drift {} nats/token ({} to {}), limit {}, over {}",
                     format_number(drift.value), format_number(drift.low),
                     slice.drift.high.size > 0 ? format_number(drift.high) : "unbounded",
                     format_number(limit), counted(slice.drift.low.clusters, "prompt"));
}

bool is_bounded(const Inquiry& inquiry, const Slice& whole) {
  const Plan& plan = inquiry.evidence.plan();
  const Condition condition = whole.growth.condition;
  const double high = interval_of(whole).high;
  const double limit = inquiry.yardstick.limit;
  if (is_main(inquiry.evidence.plan(), condition))
    return high <= limit && whole.drift.high.clusters >= plan.requirements.correctness.prompts;
  // These have as many rows as the workload gives them.
  if (condition == Condition::task) return true;
  if (condition == Condition::images)
    return high <= limit ||
           whole.growth.prompts >=
               std::min(inquiry.evidence.run.workload.image_rows, effort_of(plan).own_rows);
  return high <= effort_of(plan).screen_factor * std::max(limit, Tolerance{}.drift);
}

void report_failure(Inquiry& inquiry, const Trial& trial, const Slice& worst, Finding& finding) {
  const double limit = inquiry.yardstick.limit;
  const bool right_alone =
      trial.condition != Condition::alone && inquiry.result.drift.front().status == Status::pass;
  finding.status = Status::fail;
  finding.summary = fmt::format("{}{}: {}", right_alone ? "right alone, " : "",
                                name_trigger(trial.slices), in_words(worst, limit));
  finding.next_step = trial.advice;
  if (!trial.needs_control || !inquiry.evidence.plan().reference_run.empty()) return;
  Answers ranked = worst.answers;
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const Answer* answer) { return summed_margin(*answer); });
  ranked.resize(std::min<std::size_t>(ranked.size(), 4));
  Answers controls;
  if (inquiry.has_controls(ranked, ranked.size())) {
    for (const Answer* answer : ranked) controls.push_back(inquiry.control(*answer));
  }
  const Drift own = drift_of(controls);
  if (own.tokens > 0 && own.low.value() < std::max(limit, worst.drift.low.value() / 3)) return;
  finding.status = Status::inconclusive;
  finding.summary += own.tokens > 0 ? fmt::format("; but here the reference drifts {} from itself",
                                                  format_number(own.low.value()))
                                    : "; but the reference has not shown that it is right here";
  finding.next_step = "Check the reference under this condition.";
}

void report_doubt(Inquiry& inquiry, const Trial& trial, Finding& finding) {
  const Slice& whole = trial.slices.front();
  const double limit = inquiry.yardstick.limit;
  const Plan& plan = inquiry.evidence.plan();
  const Slice* doubt = nullptr;
  for (const Slice& slice : trial.slices) {
    if (!slice.suspicious) continue;
    if (doubt == nullptr) doubt = &slice;
    inquiry.needs.more.push_back(slice.growth);
    inquiry.needs.more.back().suspicious = true;
  }
  if (doubt == nullptr) inquiry.needs.more.push_back(whole.growth);
  const Slice& shown = doubt != nullptr ? *doubt : whole;
  finding.summary =
      fmt::format("undecided {}{}: {}", whole.label, &shown == &whole ? "" : ", at " + shown.label,
                  in_words(shown, limit));
  const int fewest = plan.requirements.correctness.prompts;
  if (doubt == nullptr && is_main(inquiry.evidence.plan(), trial.condition) &&
      whole.drift.high.clusters < fewest)
    finding.summary += fmt::format("; a pass takes {}", fewest);
  const double enough = std::max(interval_of(whole).high, shown.drift.high.value()) -
                        (limit - plan.requirements.correctness.drift);
  finding.next_step = plan.quick ? "Run without --quick, which samples more."
                                 : "Read the worst answers in the report.";
  if (whole.drift.high.clusters >= fewest && enough > plan.requirements.correctness.drift)
    finding.next_step +=
        fmt::format(" A tolerance of {} would pass this.", format_number(enough * 1.01));
}

std::string pass_summary(const Inquiry& inquiry, const Slice& whole) {
  const Interval drift = interval_of(whole);
  const bool differs = drift.low > (2 * inquiry.yardstick.floor.value_or(0)) + 1e-4;
  std::string summary = fmt::format("{} {}: {}", differs ? "differs, within tolerance," : "right",
                                    whole.label, in_words(whole, inquiry.yardstick.limit));
  if (drift.high > inquiry.yardstick.limit)
    summary += "; a screen, which can miss a fault below its upper bound";
  return summary;
}

void judge_trial(Inquiry& inquiry, const Trial& trial) {
  const Slice& whole = trial.slices.front();
  const Yardstick& yardstick = inquiry.yardstick;
  Finding& finding =
      inquiry.add(std::string(name_of(trial.condition)), trial.area, Status::inconclusive, "");
  const auto failed = std::ranges::find_if(trial.slices, &Slice::fails);
  const Slice& shown = failed != trial.slices.end() ? *failed : whole;
  if (!yardstick.problem.empty()) {
    finding.summary = fmt::format("undecided {}: {}", whole.label, yardstick.problem);
    finding.next_step = yardstick.remedy;
  } else if (shown.fails) {
    report_failure(inquiry, trial, shown, finding);
  } else if (std::ranges::any_of(trial.slices, &Slice::suspicious) || !is_bounded(inquiry, whole)) {
    report_doubt(inquiry, trial, finding);
  } else {
    finding.status = Status::pass;
    finding.summary = pass_summary(inquiry, whole);
  }
  finding.figure = interval_of(shown);
  finding.limit = yardstick.limit;
  finding.unit = "nats/token";
  finding.samples = shown.drift.low.clusters;
  finding.answers = worst_of(shown.answers, 5);
  for (const Slice& slice : trial.slices) {
    const bool is_slice = &slice != &whole;
    Status status = finding.status;
    if (is_slice && !slice.fails && yardstick.problem.empty())
      status = slice.suspicious ? Status::inconclusive : Status::pass;
    inquiry.result.drift.push_back({finding.check, slice.label, is_slice, status,
                                    interval_of(slice), yardstick.floor, yardstick.limit,
                                    slice.drift.low.clusters, slice.drift.tokens});
  }
}

// Halves the gap between the most streams that are right and the fewest that are wrong.
void seek_onset(Inquiry& inquiry, const Trial& trial) {
  int right = 1;
  for (const Slice& slice : trial.slices) {
    if (slice.rung == 0) continue;
    if (!slice.suspicious) {
      right = slice.rung;
      continue;
    }
    if (slice.rung - right > std::max(1, slice.rung / 8))
      inquiry.needs.more.push_back(
          {.condition = trial.condition, .streams = (right + slice.rung) / 2, .suspicious = true});
    return;
  }
}

// Empty if the condition applies.
std::string why_skipped(const Inquiry& inquiry, Condition condition) {
  const Lengths lengths = lengths_for(inquiry.evidence, inquiry.platform);
  const bool too_short = (condition == Condition::long_prompts && lengths.ladder.empty()) ||
                         (condition == Condition::block_boundaries && lengths.boundaries.empty()) ||
                         (condition == Condition::warm_cache && lengths.cached == 0);
  if (too_short) return "a server's context is too short";
  if (condition == Condition::late_in_answer && lengths.long_answer == 0)
    return "the plan's answers are short";
  if (condition == Condition::images && inquiry.evidence.run.workload.image_rows == 0)
    return "the workload has none";
  if (condition == Condition::logprobs_off &&
      inquiry.own().profile.value_or(Profile{}).top_logprobs == 0)
    return "it gives no logprobs, so every answer is such";
  return "";
}

void judge_absence(Inquiry& inquiry, const Trial& trial) {
  if (trial.condition == Condition::task) return;
  const std::string label = label_of(trial.condition);
  const Answers& answers = trial.slices.front().answers;
  std::string reason = why_skipped(inquiry, trial.condition);
  const bool stored = !inquiry.evidence.plan().reference_run.empty();
  if (reason.empty() && stored && !answers.empty() &&
      !is_main(inquiry.evidence.plan(), trial.condition))
    reason = "the stored run has no such answers";
  if (!reason.empty()) {
    inquiry.add(std::string(name_of(trial.condition)), trial.area, Status::skipped,
                fmt::format("not tried {}: {}", label, reason));
    if (trial.condition != Condition::logprobs_off)
      inquiry.result.not_examined.push_back("numerics " + label);
    return;
  }
  const auto troubled = std::ranges::find_if(answers, [](const Answer* answer) {
    return answer->score && !answer->score->problem.empty();
  });
  inquiry.add(
      std::string(name_of(trial.condition)), trial.area, Status::inconclusive,
      fmt::format(
          "no answer {} was scored{}", label,
          troubled != answers.end() ? ": " + (*troubled)->score.value_or(Score{}).problem : ""),
      "See the other findings for the cause, then run again.");
}

// Judging again with a longer required context must not pass on the old ladder.
void check_reach(Inquiry& inquiry, const Trial& trial) {
  const std::optional<int> required = inquiry.evidence.plan().requirements.context;
  const std::vector<int> ladder = lengths_for(inquiry.evidence, inquiry.platform).ladder;
  int reached = 0;
  for (const Slice& slice : trial.slices)
    reached = std::max(reached, slice.drift.tokens > 0 ? slice.rung : 0);
  Finding& finding = inquiry.result.findings.back();
  if (finding.status != Status::pass) return;
  finding.summary += fmt::format("; up to {} prompt tokens", reached);
  if (!required || reached + (4 * short_answer_tokens) >= *required) {
    if (!required)
      inquiry.result.not_examined.push_back(fmt::format("numerics past {} prompt tokens", reached));
    return;
  }
  finding.status = Status::inconclusive;
  finding.summary += fmt::format(", short of the required {}", *required);
  finding.next_step = !ladder.empty() && ladder.back() > reached
                          ? "Run again with this requirement in the plan."
                          : "Give both the reference and the candidate that much context.";
}

}  // namespace

void check_drift(Inquiry& inquiry) {
  std::vector<Trial> trials = drift_trials();
  for (Trial& trial : trials)
    trial.slices = slices_of(completed(inquiry.own(), trial.condition), trial.condition);
  test_slices(trials, inquiry.yardstick.limit);
  for (const Trial& trial : trials) {
    if (trial.slices.front().drift.tokens == 0) {
      judge_absence(inquiry, trial);
      continue;
    }
    judge_trial(inquiry, trial);
    const bool failed = inquiry.result.findings.back().status == Status::fail;
    if (trial.condition == Condition::alone) inquiry.needs.settled |= failed;
    if (trial.condition == Condition::under_load && failed) seek_onset(inquiry, trial);
    if (trial.condition == Condition::long_prompts) check_reach(inquiry, trial);
  }
}

}  // namespace shakedown
