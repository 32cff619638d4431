// What drift's evidence leaves out. Nothing passes on answers that were not asked for or scored.

#include "base/text.hpp"
#include "measure/margin.hpp"
#include "stages/correctness/cases.hpp"
#include "stages/correctness/checks/drift.hpp"

namespace shakedown::correctness {
namespace {

// A context up to this leaves no room for a long prompt.
constexpr int short_context = 256;
constexpr int fewest_whole_answers = 4;

// Why the condition does not apply to this run; empty if it does.
std::string why_skipped(const CheckContext& context, Condition condition) {
  const CaseLengths lengths = lengths_for(context.evidence, context.platform);
  const bool too_short = (condition == Condition::long_prompts && lengths.sweep.empty()) ||
                         (condition == Condition::block_boundaries && lengths.boundaries.empty()) ||
                         (condition == Condition::warm_cache && lengths.cached == 0);
  if (too_short) return "a server's context is too short";
  if (condition == Condition::late_in_answer && lengths.long_answer == 0)
    return "the plan's answers are short";
  if (condition == Condition::images && context.evidence.run.workload.image_rows == 0)
    return "the workload has none";
  if (condition == Condition::logprobs_off &&
      context.observed().profile.value_or(Profile{}).top_logprobs == 0)
    return "it gives no logprobs, so every answer is such";
  return "";
}

// The first scoring problem in the slice, after a colon; empty if there is none.
std::string scoring_problem(const Slice& slice) {
  for (const AnswerMargins& each : slice.answers) {
    const auto& score = each.answer->score;
    if (score && !score->problem.empty()) return ": " + score->problem;
  }
  return "";
}

// Some scoring methods stop at the first divergence, and so see little of a long answer.
bool is_scored_only_at_start(const Slice& whole) {
  std::size_t output_bytes = 0;
  std::size_t scored_bytes = 0;
  for (const AnswerMargins& each : whole.answers) {
    output_bytes += each.answer->reply.reasoning.size() + each.answer->reply.text.size();
    if (!each.answer->score) continue;
    for (const Position& position : each.answer->score->positions)
      scored_bytes += position.token.text.size();
  }
  return 4 * scored_bytes < 3 * output_bytes;
}

// Judging again with a longer required context must not pass on the old, shorter prompts.
void check_prompt_length(const CheckContext& context, CheckResult& out, int reached,
                         Finding& finding) {
  const std::optional<int> required = context.evidence.plan().requirements.context;
  const CaseLengths lengths = lengths_for(context.evidence, context.platform);
  const std::vector<int>& sweep = lengths.sweep;
  finding.summary += fmt::format("; up to {} prompt tokens", reached);
  if (!required || reached + lengths.short_answer + (3 * short_answer_tokens) >= *required) {
    if (!required)
      out.not_examined.push_back(fmt::format("numerics past {} prompt tokens", reached));
    return;
  }
  finding.doubt(fmt::format(", short of the required {}", *required),
                !sweep.empty() && sweep.back() > reached
                    ? "Run again with this requirement in the plan."
                    : "Give both the reference and the candidate that much context.");
}

// A fault may begin where the thinking ends, so the thinking's many tokens must not carry a pass.
void require_answers(const CheckContext& context, CheckResult& out, const Slice& whole,
                     Finding& finding) {
  const Answers answers = collect(whole.answers, &AnswerMargins::answer);
  const auto ended = std::ranges::count_if(answers, [](const Answer* answer) {
    return answer->score && !answer->score->positions.empty() &&
           (answer->score->positions.back().is_end ||
            answer->score->positions.back().part == Part::tool_call);
  });
  const Drift after = drift_of(answers, {.part = Part::answer});
  const double most =
      sample_budget(context.evidence.plan()).smoke_test_factor * context.threshold.limit;
  const std::string seen =
      fmt::format("; {} of {} were scored to their end, with {} after the thinking", ended,
                  counted(std::ssize(answers), "answer"), counted(after.tokens, "token"));
  if (ended >= fewest_whole_answers && upper_bound(after.high, margin_clip, pass_alpha) <= most) {
    finding.summary += seen;
    return;
  }
  finding.set(
      Status::inconclusive, "undecided after thinking" + seen,
      context.scoring >= Level::first_split
          ? "Use a live reference with logprobs, which can follow an answer past its first split."
          : "Give both servers enough context for the model to finish, and have the candidate "
            "return logprobs.");
  out.needs.samples.push_back(whole.request);
}

}  // namespace

void judge_absence(const CheckContext& context, CheckResult& out, const DriftTest& test) {
  const std::string label = label_of(test.condition);
  const Slice& whole = test.slices.front();
  // Forced tool calls have no tokens to score; the task checks speak for them.
  if (test.condition == Condition::task && !whole.unscored) return;
  if (test.condition == Condition::after_thinking && whole.answers.empty() &&
      lengths_for(context.evidence, context.platform).whole_answer == 0)
    return;
  std::string reason = why_skipped(context, test.condition);
  const bool stored = !context.evidence.plan().reference_run.empty();
  if (reason.empty() && stored && !whole.answers.empty() &&
      !is_main(context.evidence.plan(), test.condition) &&
      test.condition != Condition::after_thinking)
    reason = "the stored run has no such answers";
  // Too short a prompt would not pass, so having no long prompt must not pass either.
  const int required_context = context.evidence.plan().requirements.context.value_or(0);
  if (!reason.empty() && test.condition == Condition::long_prompts &&
      required_context > short_context) {
    out.add(std::string(name_of(test.condition)), test.area, Status::inconclusive,
            fmt::format("not tried {}, though {} tokens are required: {}", label, required_context,
                        reason),
            whole.answers.empty()
                ? "Give both the reference and the candidate that much context."
                : "Make the reference run again, with this requirement in its plan.");
    return;
  }
  if (!reason.empty()) {
    out.add(std::string(name_of(test.condition)), test.area, Status::skipped,
            fmt::format("not tried {}: {}", label, reason));
    if (test.condition != Condition::logprobs_off) out.not_examined.push_back("numerics " + label);
    return;
  }
  out.add(std::string(name_of(test.condition)), test.area, Status::inconclusive,
          fmt::format("no answer {} was scored{}", label, scoring_problem(whole)),
          test.condition == Condition::after_thinking && whole.answers.empty()
              ? "Run again. The model thinks, and this run holds none of its whole answers."
              : "See the other findings for the cause, then run again.");
}

void limit_to_evidence(const CheckContext& context, CheckResult& out, const DriftTest& test,
                       Finding& finding) {
  int reached = 0;
  for (const Slice& slice : test.slices)
    reached = std::max(reached, slice.drift.tokens > 0 && !slice.unscored ? slice.point : 0);
  const bool by_length = test.condition == Condition::long_prompts && reached > 0;
  for (const Slice& slice : test.slices) {
    // Prompts too long for the reference only shorten the tested range.
    if (!slice.unscored || (by_length && (slice.point == 0 || slice.point > reached))) continue;
    finding.set(Status::inconclusive,
                fmt::format("undecided {}{}: the reference scored only {} of {}{}",
                            test.slices.front().label,
                            &slice == test.slices.data() ? "" : ", at " + slice.label,
                            slice.drift.low.clusters, counted(slice.request.prompts, "answer"),
                            scoring_problem(slice)),
                "Check that the reference can serve these prompts, then run again.");
    return;
  }
  if (test.condition == Condition::after_thinking)
    require_answers(context, out, test.slices.front(), finding);
  if (by_length) check_prompt_length(context, out, reached, finding);
  if (test.condition == Condition::under_load) {
    int admitted = 0;
    for (const Answer* answer : completed(context.observed(), Condition::under_load))
      admitted = std::max(admitted, answer->admitted_streams.value_or(answer->asked.streams));
    reached = std::min(reached, admitted);
    finding.summary += "; up to " + counted(reached, "stream");
    out.not_examined.push_back("numerics past " + counted(reached, "stream"));
  }
  if (test.condition == Condition::late_in_answer &&
      (reached <= short_answer_tokens || is_scored_only_at_start(test.slices.front()))) {
    finding.status = Status::skipped;
    finding.summary =
        "not tried in long answers: they were short, or only their starts could be scored";
    out.not_examined.emplace_back("numerics in long answers");
  }
}

}  // namespace shakedown::correctness
