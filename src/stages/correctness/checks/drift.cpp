// Drift against the limit: a finding for each condition, and what to ask next where it is in doubt.

#include "stages/correctness/checks/drift.hpp"

#include "base/text.hpp"
#include "stages/correctness/cases.hpp"

namespace shakedown::correctness {
namespace {

std::vector<DriftTest> drift_tests() {
  return {
      // Its advice depends on the cause.
      {Condition::alone, Area::numerical_faults, false, ""},
      {Condition::under_load, Area::parallelism, false,
       "Switch off graph capture, speculation and chunked prefill in turn, and run again."},
      {Condition::long_prompts, Area::numerical_faults, true,
       "Check the context and RoPE settings, and try another attention back end."},
      {Condition::block_boundaries, Area::advanced_features, true,
       "Try another block size, or switch off chunked prefill."},
      {Condition::late_in_answer, Area::numerical_faults, true,
       "Check the KV cache's precision, and switch off speculation."},
      {Condition::after_thinking, Area::numerical_faults, true,
       "Check the reasoning parser, the end tokens, and what changes once the thinking has ended."},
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

void report_failure(const CheckContext& context, CheckResult& out, const DriftTest& test,
                    const Slice& worst, Finding& finding) {
  const double limit = context.threshold.limit;
  // There is no such row if nothing was scored alone.
  const std::vector<DriftRow>& rows = out.drift;
  const auto alone = std::ranges::find(rows, name_of(Condition::alone), &DriftRow::check);
  const bool right_alone = alone != rows.end() && alone->status == Status::pass;
  finding.set(Status::fail,
              fmt::format("{}{}: {}", right_alone ? "right alone, " : "",
                          describe_trigger(test.slices), describe_drift(worst, limit)),
              test.advice);
  if (interval_of(worst).low <= context.fails_above) {
    const RatioEstimate divergence = divergence_of(collect(worst.answers, &AnswerMargins::answer));
    if (divergence.clusters > 0)
      finding.summary += fmt::format("; its logprobs confirm it, with a KL of {}",
                                     format_number(divergence.value()));
  }
  if (const auto& allowed = context.threshold.precision;
      allowed && test.condition == Condition::alone)
    finding.summary +=
        "; " + describe_flips(1.0 * worst.drift.flips / worst.drift.tokens, *allowed);
  if (test.needs_control && context.evidence.plan().reference_run.empty())
    require_right_reference(context, out, worst, finding);
}

void report_undecided(const CheckContext& context, CheckResult& out, const DriftTest& test,
                      Finding& finding) {
  const Slice& whole = test.slices.front();
  const double limit = context.threshold.limit;
  const Plan& plan = context.evidence.plan();
  const Slice* doubt = nullptr;
  for (const Slice& slice : test.slices) {
    if (!slice.suspicious) continue;
    if (doubt == nullptr) doubt = &slice;
    out.needs.samples.push_back(slice.request);
    out.needs.samples.back().suspicious = true;
    out.needs.samples.back().far_above = slice.drift.low.value() > 1.2 * context.fails_above;
  }
  if (doubt == nullptr) out.needs.samples.push_back(whole.request);
  const Slice& shown = doubt != nullptr ? *doubt : whole;
  finding.summary =
      fmt::format("undecided {}{}: {}", whole.label, &shown == &whole ? "" : ", at " + shown.label,
                  describe_drift(shown, limit));
  const int fewest = plan.requirements.correctness.prompts;
  if (doubt == nullptr && is_main(context.evidence.plan(), test.condition) &&
      whole.drift.high.clusters < fewest)
    finding.summary += fmt::format("; a pass takes {}", fewest);

  finding.next_step = plan.quick ? "Run without --quick, which samples more."
                                 : "Read the worst answers in the report.";
  if (doubt != nullptr && context.fails_above > limit) {
    finding.summary += fmt::format("; on a sensitive model, an allowed change can cost up to {}",
                                   format_number(context.fails_above));
    finding.next_step = "Add a `baseline` whose precision you accept, on a trusted platform.";
  }
}

// Labels and single words have too few close choices to bound a drift, however many are asked for.
// What can be said of them is how many were the reference's own, which `faulty_requests` and the
// task checks decide. Returns whether this is such a condition.
bool report_short_answers(const CheckContext& context, CheckResult& out, const Slice& whole,
                          Finding& finding) {
  const Condition condition = whole.request.condition;
  const bool is_spent =
      condition == Condition::task ||
      (condition == Condition::images &&
       whole.request.prompts >= sample_budget(context.evidence.plan()).most_in_smoke_test &&
       whole.drift.high.size < 8.0 * whole.request.prompts);
  if (!is_spent || whole.unscored) return false;
  const auto same = std::ranges::count_if(
      whole.answers, [](const AnswerMargins& each) { return each.tokens > 0 && each.high == 0; });
  finding.set(Status::skipped,
              fmt::format("too few close choices {} to bound the drift; {} of {} are the "
                          "reference's own, token for token",
                          whole.label, same, counted(whole.drift.low.clusters, "answer")));
  out.not_examined.push_back("slight drift " + whole.label);
  return true;
}

std::string pass_summary(const CheckContext& context, const DriftTest& test) {
  const Slice& whole = test.slices.front();
  const Interval drift = interval_of(whole);
  const bool differs = drift.low > (2 * context.threshold.noise_floor.value_or(0)) + 1e-4;
  std::string summary = fmt::format("{} {}: {}", differs ? "differs, within tolerance," : "right",
                                    whole.label, describe_drift(whole, context.threshold.limit));
  if (drift.high > context.threshold.limit)
    summary += "; a screen, which can miss a fault below its upper bound";
  const auto own = std::ranges::find_if(test.slices, &Slice::workload_rows);
  if (own != test.slices.end() && own->drift.high.size > 0)
    summary += fmt::format("; at most {} on {}", format_number(interval_of(*own).high), own->label);
  return summary;
}

void judge_trial(const CheckContext& context, CheckResult& out, const DriftTest& test) {
  const Slice& whole = test.slices.front();
  const DriftThreshold& threshold = context.threshold;
  Finding& finding =
      out.add(std::string(name_of(test.condition)), test.area, Status::inconclusive, "");
  const auto failed = std::ranges::find_if(test.slices, &Slice::fails);
  const Slice& shown = failed != test.slices.end() ? *failed : whole;
  if (!threshold.problem.empty()) {
    finding.explain(fmt::format("undecided {}: {}", whole.label, threshold.problem),
                    threshold.remedy);
  } else if (shown.fails) {
    report_failure(context, out, test, shown, finding);
  } else if (std::ranges::none_of(test.slices, &Slice::suspicious) && !is_bounded(context, whole) &&
             report_short_answers(context, out, whole, finding)) {
    return;
  } else if (std::ranges::any_of(test.slices, &Slice::suspicious) || !is_bounded(context, whole)) {
    report_undecided(context, out, test, finding);
  } else {
    finding.status = Status::pass;
    finding.summary = pass_summary(context, test);
    limit_to_evidence(context, out, test, finding);
  }
  finding.measured(interval_of(shown), threshold.limit, "nats/token");
  finding.samples = shown.drift.low.clusters;
  finding.answers = worst_of(shown.answers, 5);
  for (const Slice& slice : test.slices) {
    const bool is_slice = &slice != &whole;
    Status status = finding.status;
    if (is_slice && !slice.fails && threshold.problem.empty())
      status = slice.suspicious || slice.unscored || slice.drift.tokens == 0 ? Status::inconclusive
                                                                             : Status::pass;
    out.drift.push_back({finding.check, slice.label, is_slice, status, interval_of(slice),
                         threshold.noise_floor, threshold.limit, slice.drift.low.clusters,
                         slice.drift.tokens, slice.workload_rows});
  }
}

// Bisects between the highest concurrency that is right and the lowest that is wrong.
void bisect_concurrency(CheckResult& out, const DriftTest& test) {
  int right = 1;
  for (const Slice& slice : test.slices) {
    if (slice.point == 0) continue;
    if (!slice.suspicious) {
      right = slice.point;
      continue;
    }
    if (slice.point - right > std::max(1, slice.point / 8))
      out.needs.samples.push_back(
          {.condition = test.condition, .streams = (right + slice.point) / 2, .suspicious = true});
    return;
  }
}

}  // namespace

std::string describe_drift(const Slice& slice, double limit) {
  const Interval drift = interval_of(slice);
  return fmt::format("drift {} nats/token ({} to {}), limit {}, over {}",
                     format_number(drift.value), format_number(drift.low),
                     slice.drift.high.size > 0 ? format_number(drift.high) : "unbounded",
                     format_number(limit), counted(slice.drift.low.clusters, "prompt"));
}

void require_right_reference(const CheckContext& context, CheckResult& out, const Slice& worst,
                             Finding& finding) {
  const double limit = context.threshold.limit;
  std::vector<AnswerMargins> by_margin = worst.answers;
  std::ranges::stable_sort(by_margin, std::greater{}, &AnswerMargins::low);
  Answers ranked;
  for (const AnswerMargins& each : by_margin) ranked.push_back(each.answer);
  ranked.resize(std::min<std::size_t>(ranked.size(), 4));
  Answers controls;
  if (out.has_controls(context, ranked, ranked.size())) {
    for (const Answer* answer : ranked) controls.push_back(context.control(*answer));
  }
  const Drift own = drift_of(controls);
  // A few answers may have no other token at all, but their KL shows the same fault.
  const double own_drift = std::max(own.low.value(), divergence_of(controls).value());
  if (own.tokens > 0 && own_drift < std::max(limit, worst.drift.low.value() / 3)) return;
  finding.doubt(own.tokens > 0 ? fmt::format("; but here the reference drifts {} from itself",
                                             format_number(own_drift))
                               : "; but the reference has not shown that it is right here",
                "Check the reference under this condition.");
}

CheckResult check_drift(const CheckContext& context) {
  CheckResult out;
  std::vector<DriftTest> tests = drift_tests();
  for (DriftTest& test : tests)
    test.slices = slices_of(completed(context.observed(), test.condition), test.condition);
  test_slices(tests, context.evidence.plan(), context.threshold.limit, context.fails_above);
  for (const DriftTest& test : tests) {
    const std::vector<AnswerMargins>& margins = test.slices.front().answers;
    append(out.get<std::vector<AnswerMargins>>(), margins);
    if (test.slices.front().drift.tokens == 0) {
      judge_absence(context, out, test);
      continue;
    }
    judge_trial(context, out, test);
    const bool failed = out.findings.back().status == Status::fail;
    if (test.condition == Condition::alone) out.needs.fails_alone |= failed;
    if (test.condition == Condition::under_load && failed) bisect_concurrency(out, test);
  }
  return out;
}

}  // namespace shakedown::correctness
