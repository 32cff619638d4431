#include "base/text.hpp"
#include "measure/margin.hpp"
#include "stages/correctness/cases.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/checks/traffic.hpp"
#include "stages/correctness/correctness.hpp"

namespace shakedown::correctness {
namespace {

constexpr double share_in_small_margins = 0.65;

std::optional<Level> usual_level(const Answers& answers) {
  std::map<Level, int> counts;
  for (const Answer* answer : answers) {
    if (answer->score && !answer->score->positions.empty()) ++counts[answer->score->level];
  }
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

void note_prompts(const CheckContext& context, std::vector<std::string>& notes) {
  const Answers alone = completed(context.observed(), Condition::alone);
  const auto own = std::ranges::count_if(
      alone, [](const Answer* answer) { return answer->asked.prompt.line > 0; });
  if (context.evidence.run.workload.rows > 0 && own < std::ssize(alone)) {
    notes.push_back(
        fmt::format("The workload's {} gave too few tokens to decide, so it was topped up with "
                    "built-in prompts.",
                    counted(context.evidence.run.workload.rows, "row")));
  }
}

// The claim is no stronger than its weakest part: the user's own rows, or any one condition.
void note_sensitivity(const CheckContext& context, const Judgment& result,
                      std::vector<std::string>& notes) {
  const DriftRow* weakest = nullptr;
  double main = 0;
  double own = 0;
  for (const DriftRow& row : result.get<Details>().drift) {
    const bool is_central =
        row.check == name_of(Condition::alone) || row.check == name_of(Condition::under_load);
    if (is_central && !row.is_slice && row.status != Status::pass) return;
    if (is_central && !row.is_slice) main = std::max(main, row.drift.high);
    if (is_central && row.is_own) own = std::max(own, row.drift.high);
    if (!row.is_slice && row.status == Status::pass &&
        (weakest == nullptr || row.drift.high > weakest->drift.high))
      weakest = &row;
  }
  if (main == 0 || weakest == nullptr) return;
  std::string note = fmt::format("Scored by {}. ",
                                 spaced(name_of(context.scoring.value_or(Level::text_agreement))));
  if (own >= margin_clip) {
    note += fmt::format(
        "The workload's rows have too few close choices to bound their drift. On built-in prompts, "
        "a fault below {} nats/token could be missed",
        format_number(main));
  } else {
    note +=
        fmt::format("A fault below {} nats/token{} could be missed",
                    format_number(std::max(own, main)), own > 0 ? " on the workload's rows" : "");
  }
  if (weakest->drift.high > (own >= margin_clip ? main : std::max(own, main)))
    note += fmt::format(", or below {} {}", format_number(weakest->drift.high), weakest->label);
  const Finding* faulty = find_item(result.findings, "faulty_requests", &Finding::check);
  if (faulty != nullptr && faulty->status == Status::pass && faulty->figure)
    note += fmt::format(", or one in under {} of requests", format_share(faulty->figure->high));
  notes.push_back(note + ".");
}

void note_threshold(const CheckContext& context, std::vector<std::string>& notes) {
  if (context.scoring == Level::text_agreement) {
    notes.emplace_back(
        "The reference gives no logprobs, so only its text was compared. That misses changes the "
        "size of 8-bit weights, and can't weigh a rare bad token.");
  }
  for (const auto& [whose, profile] :
       {std::pair{"Its", &context.observed().profile},
        {"The reference's", &context.evidence.reference().profile}}) {
    if (*profile && !(*profile)->logprob_flaw.empty())
      notes.push_back(
          fmt::format("{} logprobs are not used: {}.", whose, (*profile)->logprob_flaw));
  }
  const Answers traffic = traffic_answers(context.observed());
  if (const auto own = std::ranges::count_if(
          traffic, [](const Answer* answer) { return answer->score && answer->score->by_itself; });
      own > 0) {
    notes.push_back(
        fmt::format("It scored {} of the {} from real traffic itself, since the reference is {}.",
                    own, counted(std::ssize(traffic), "answer"),
                    context.evidence.plan().reference_run.empty() ? "shared" : "a stored run"));
  }
  if (const auto baseline = context.threshold.baseline) {
    notes.push_back(fmt::format("The limit includes the baseline's drift of {} nats/token.",
                                format_number(*baseline)));
  }
}

// The baseline is not judged: its drift only sets the threshold.
Judgment describe_baseline(const Evidence& evidence, const Platform& platform) {
  Judgment result;
  const Answers answers = completed(evidence.of(platform.name));
  const Drift drift = drift_of(answers);
  result.get<Details>().scoring = usual_level(answers);
  if (drift.tokens == 0) return result;
  constexpr Metric baseline_drift{
      "baseline_drift", "Accepted drift", "nats/token",
      "The baseline's drift from the reference, which is added to the tolerance."};
  result.figures.push_back({baseline_drift, drift.low.value()});
  return result;
}

bool awaits_scoring(const PlatformEvidence& own) {
  return std::ranges::any_of(own.answers, awaits_score);
}

void add_needs(NeededEvidence& all, const NeededEvidence& more) {
  append(all.controls, more.controls);
  append(all.samples, more.samples);
  all.fails_alone |= more.fails_alone;
  all.finer_floor |= more.finer_floor;
  TrafficNeeds& traffic = all.traffic;
  traffic.scored = std::max(traffic.scored, more.traffic.scored);
  traffic.more_screened |= more.traffic.more_screened;
  if (!traffic.faulty_kind) traffic.faulty_kind = more.traffic.faulty_kind;
  for (const auto& [kind, wanted] : more.traffic.of_kind)
    traffic.of_kind[kind] = std::max(traffic.of_kind[kind], wanted);
}

template <class Check, class... Inputs>
void fold(CheckResult& all, const Check& check, const Inputs&... inputs) {
  all += guarded(Stage::correctness, "its answers", [&]() -> Judgment {
    CheckResult found = check(inputs...);
    add_needs(all.needs, found.needs);
    append(all.drift, found.drift);
    return std::move(static_cast<Judgment&>(found));
  });
}

// A fault that a condition has shown disturbs the tokens too. One fault is one finding.
void fold_precision(CheckResult& all, const CheckContext& context) {
  if (!all.any(Status::fail)) return fold(all, check_precision, context);
  append(all.notes, check_precision(context).notes);
}

// While a run is `sampling`, the checks that never ask for more evidence are left out.
void fold_conditions(CheckResult& all, const CheckContext& context, bool sampling) {
  fold(all, check_drift, context);
  fold_precision(all, context);
  fold(all, check_thinking, context);
  if (!sampling) fold(all, check_parity, context);
  fold(all, check_failures, context);
  if (!sampling) fold(all, check_share_scored, context);
  fold(all, check_wild_tokens, context, all.get<std::vector<AnswerMargins>>(), all.drift,
       all.needs.fails_alone);
  fold(all, check_logprob_agreement, context, all.drift, all.needs.fails_alone);
  fold(all, check_sampler, context);
  if (!sampling) fold(all, check_leaks, context);
  fold(all, check_degeneration, context);
  fold(all, check_tasks, context);
}

// Faulty answers also drift, show symptoms and upset a sampler's tally. One fault is one finding.
bool repeats_faulty_requests(const Finding& finding, const TrafficSample& sample) {
  const std::vector<Graded> faulty = filtered(sample.picks, &Graded::is_faulty);
  if (finding.check == "sampling_settings")
    return std::ranges::any_of(faulty, [](const Graded& each) {
      return (each.label().traits & bits_of(RequestTrait::sampled, RequestTrait::penalized)) == 0;
    });
  return 2 * std::ranges::count_if(faulty,
                                   [&](const Graded& each) {
                                     return has_item(finding.answers, each.answer->number);
                                   }) >
         std::ssize(finding.answers);
}

void fold_traffic(CheckResult& all, const CheckContext& context, bool sampling) {
  if (!context.evidence.run.samples_traffic && context.observed().all<Screening>().empty()) {
    all.not_examined.emplace_back("answers in real traffic");
    return;
  }
  const TrafficSample sample = traffic_sample(context);
  const bool has_failed = all.any(Status::fail);
  if (!sampling) all.get<TrafficDetails>() = traffic_details(sample);
  if (has_failed && sample.picks.empty()) {
    all.add("faulty_requests", Area::numerical_faults, Status::skipped,
            "not pursued, since another check has failed");
    return;
  }
  const auto first = std::ssize(all.findings);
  for (const TrafficCheck& check : traffic_checks) fold(all, check.run, context, sample);
  if (!all.any(Status::fail)) return;
  const std::span<Finding> findings = std::span(all.findings).subspan(first);
  for (Finding& finding : findings.subspan(1)) {
    if (findings.front().status == Status::fail && finding.status == Status::fail &&
        repeats_faulty_requests(finding, sample))
      finding.set(Status::skipped, "the faulty answers account for this: " + finding.summary);
  }
  for (Finding& finding : findings) {
    if (finding.status == Status::inconclusive)
      finding.set(Status::skipped, "not pursued, since another check has failed");
  }
}

bool has_only_traffic(const PlatformEvidence& own) {
  return !own.answers.empty() && traffic_answers(own).size() == own.answers.size();
}

CheckResult fold_checks(const CheckContext& context, bool sampling) {
  CheckResult all;
  if (has_only_traffic(context.observed())) {
    fold_traffic(all, context, sampling);
    all.needs.traffic = {};
  }
  if (!all.any(Status::fail)) {
    all = {.needs = {.controls = all.needs.controls}};
    fold_conditions(all, context, sampling);
    fold_traffic(all, context, sampling);
  }
  all.needs.has_failed = all.any(Status::fail);
  return all;
}

}  // namespace

CheckContext check_context(const Evidence& evidence, const Platform& platform,
                           const DriftThreshold& threshold) {
  CheckContext context{evidence, platform, threshold};
  for (const Answer& answer : evidence.reference().answers)
    context.controls[identity(answer.asked)] = &answer;
  context.scoring = usual_level(completed(context.observed()));
  // Coarse rounding gives many small margins. A few large ones are a fault on any model.
  const Answers alone = completed(context.observed(), Condition::alone);
  const double drift = drift_of(alone).low.value();
  if (drift > threshold.limit / 2 &&
      drift_of(alone, {.clip = 1}).low.value() > share_in_small_margins * drift)
    context.fails_above = std::max(threshold.limit, threshold.ceiling);
  return context;
}

NeededEvidence needed_evidence(const Evidence& evidence, const Platform& platform) {
  const NeededEvidence needs =
      fold_checks(check_context(evidence, platform, drift_threshold(evidence)), true).needs;
  return needs.fails_alone ? NeededEvidence{.fails_alone = true, .has_failed = true} : needs;
}

bool has_failed_early(const Evidence& evidence, const Platform& platform) {
  return has_only_traffic(evidence.of(platform.name)) &&
         needed_evidence(evidence, platform).has_failed;
}

bool fails_smoke_test(const Evidence& evidence, const Platform& platform) {
  const PlatformEvidence& own = evidence.of(platform.name);
  if (own.answers.empty()) return false;
  const NeededEvidence needs = needed_evidence(evidence, platform);
  return needs.fails_alone || (needs.has_failed && has_only_traffic(own));
}

Judgment run_checks(const Evidence& evidence, const Platform& platform) {
  const CheckContext context = check_context(evidence, platform, drift_threshold(evidence));
  CheckResult found = fold_checks(context, false);
  Judgment result{.findings = found.findings, .not_examined = found.not_examined};
  result.notes = found.notes;
  Details& details =
      result.get<Details>() = {context.scoring, found.drift, found.get<std::vector<PartRow>>(),
                               worst_of(completed(context.observed()), 6)};
  details.traffic = found.get<TrafficDetails>();
  if (found.needs.has_failed && has_only_traffic(context.observed()))
    result.not_examined.emplace_back("other numerics (its first tool calls failed it)");
  if (const DriftRow* alone = find_item(details.drift, name_of(Condition::alone), &DriftRow::check))
    details.alone = alone->status;
  name_causes(context, result);
  note_prompts(context, result.notes);
  if (!found.needs.has_failed) note_sensitivity(context, result, result.notes);
  note_threshold(context, result.notes);
  if (!found.needs.fails_alone || !result.any(Status::fail)) return result;
  for (Finding& finding : result.findings) {
    if (finding.status == Status::inconclusive)
      finding.set(Status::skipped, "not pursued, since the platform fails even alone");
  }
  result.not_examined = {"numerics under other conditions (it fails even alone)"};
  return result;
}

Judgment judge_unscored_traffic(const Evidence& evidence, const Platform& platform) {
  Judgment result;
  if (role_of(evidence.plan(), platform) != Role::candidate ||
      evidence.of(platform.name).all<Screening>().empty())
    return result;
  const CheckContext context{evidence, platform};
  TrafficSample sample = traffic_sample(context);
  sample.can_ask = false;
  result.get<Details>().traffic = traffic_details(sample);
  // Nobody asked for this stage, so it speaks up only for a clear fault.
  result.findings = filtered(check_screened_answers(context, sample).findings,
                             [](const Finding& finding) { return finding.status == Status::fail; });
  return result;
}

Judgment judge_correctness(const Evidence& evidence, const Platform& platform) {
  Judgment result;
  const Plan& plan = evidence.plan();
  const PlatformEvidence& own = evidence.of(platform.name);
  if (role_of(plan, platform) == Role::baseline) return describe_baseline(evidence, platform);
  if (role_of(plan, platform) != Role::candidate) return result;
  const auto undecided = [&](std::string summary, std::string next_step) {
    result.findings.push_back({Stage::correctness, "reference", Status::inconclusive,
                               Area::observability, std::move(summary), std::move(next_step)});
  };
  if (lacks_scorer(plan)) {
    undecided(plan.reference.empty() ? "there is no reference to score its answers"
                                     : "an imported reference can't score its answers",
              "Add a live reference, or leave this stage out with --only. This run can be "
              "the reference of a later one.");
    return result;
  }
  if (!can_be_scored(evidence, platform)) {
    undecided(fmt::format(
                  "{} refuses temperature 0, and answers can't be compared without greedy decoding",
                  own.profile && !decodes_greedily(*own.profile) ? "it" : "the reference"),
              "Use an endpoint that takes temperature 0, or leave this stage out with --only.");
    return result;
  }
  const auto& outage = evidence.reference().outage;
  if (outage &&
      (own.answers.empty() || awaits_scoring(own) || !own.finished.contains(Stage::correctness))) {
    undecided("the reference is down: " + outage->cause,
              "Mend the reference, then run again with --resume.");
    result.findings.back().log = outage->log_tail;
  } else if (awaits_scoring(own)) {
    undecided("the reference has not scored all its answers",
              "Run `shakedown score DIR --reference URL` where the reference can be reached.");
  }
  if (std::ranges::any_of(own.answers, [](const Answer& answer) {
        return answer.score || !answer.outcome.completed();
      })) {
    const auto first = std::ssize(result.findings);
    result += run_checks(evidence, platform);
    // One finding says that the stage was cut short, so each empty check need not say it again.
    if (own.finished.contains(Stage::correctness) && !awaits_scoring(own)) return result;
    const auto empty = [](const Finding& finding) {
      return finding.status == Status::inconclusive && finding.samples == 0 &&
             finding.check != failed_check;
    };
    result.findings.erase(
        std::remove_if(result.findings.begin() + first, result.findings.end(), empty),
        result.findings.end());
  } else if (own.finished.contains(Stage::correctness) && !awaits_scoring(own)) {
    undecided("no answer was gathered", "Run again.");
  }
  return result;
}

}  // namespace shakedown::correctness
