#include "base/text.hpp"
#include "stages/performance/checks/capacity.hpp"
#include "stages/performance/checks/checks.hpp"

namespace shakedown::performance {
namespace {

Finding load_finding(std::string check, std::string unit) {
  return {.stage = Stage::performance,
          .check = std::move(check),
          .area = Area::scalability,
          .summary = "no request was measured",
          .next_step = "Run the performance stage with a workload that the server can answer.",
          .unit = std::move(unit)};
}

void copy_slo_result(Finding& finding, const LoadPoint& point, const SloResult& slo) {
  finding.status = slo.status;
  finding.figure = slo.measured;
  finding.limit = slo.limit;
  finding.samples = slo.samples;
  finding.steps = {static_cast<int>(point.step)};
  finding.next_step.clear();
}

void explain_undecided(Finding& finding, const SloResult& slo, const CheckContext& context) {
  finding.summary +=
      slo.samples < slo.samples_needed
          ? fmt::format("; {} cannot show it, it takes {}", counted(slo.samples, "request"),
                        slo.samples_needed)
          : fmt::format("; {} put it too near the limit to tell", counted(slo.samples, "request"));
  if (context.shared) {
    finding.next_step = "If nobody else uses this server, set `dedicated: true`.";
  } else if (context.plan.quick && !context.plan.workload.load.time_budget) {
    finding.next_step = "Run without --quick, which sends more requests.";
  } else {
    finding.next_step = "Raise workload.time_budget, or set a limit that takes fewer requests.";
  }
}

void blame_client(Finding& finding, const ClientProblem& problem) {
  finding.doubt("; the client was the bottleneck: " + problem.cause, problem.fix);
}

std::string latency_sentence(const LatencyLimit& limit, const SloResult& slo,
                             const LoadMeasure& measure) {
  const double value = slo.measured.value_or(Interval{}).value;
  const std::string where =
      fmt::format("at {}, limit {}", load_name(measure.shape), format_seconds(slo.limit));
  if (std::isinf(value)) {
    return fmt::format("p{} {} is unbounded, since requests {}, {}", limit.percentile,
                       long_name(limit.latency), measure.failed > 0 ? "failed" : "went unanswered",
                       where);
  }
  const std::optional<LatencySummary>& summary = measure.of(limit.latency);
  if (summary && !summary->at(limit.percentile))
    return fmt::format("{} is up to {} {}", long_name(limit.latency), format_seconds(summary->most),
                       where);
  return fmt::format("p{} {} is {} {}", limit.percentile, long_name(limit.latency),
                     format_seconds(value), where);
}

bool fails_only_by_quota(const CheckContext& context, const LoadPoint& point) {
  const std::vector<const Timing*> timings =
      sample_of(context.steps[point.step], context.excused).timings;
  return point.measure.failed > 0 && std::ranges::all_of(timings, [](const Timing* timing) {
           return timing->outcome.ok() || timing->outcome.over_quota();
         });
}

// Makes a finding inconclusive where its step can't support the pass or the failure.
void downgrade_if_unreliable(Finding& finding, const CheckContext& context,
                             const LoadPoint& point) {
  // A request that is turned away counts as failed and as infinitely late.
  const bool rests_on_failures =
      finding.check == "errors" || std::isinf(finding.figure.value_or(Interval{}).value);
  if (finding.status == Status::fail && rests_on_failures && fails_only_by_quota(context, point)) {
    finding.doubt("; all that failed was over its quota (HTTP 429)",
                  "Have its quota raised, and run again.");
    return;
  }
  std::string_view doubt;
  if (finding.status == Status::pass && point.outdated) {
    doubt = "a longer step failed afterwards, and no later one kept the limits";
  } else if (finding.status == Status::pass && point.measure.queue_grows) {
    doubt = "the queue kept growing at that rate, and no lower one was confirmed";
  } else if (finding.status == Status::fail &&
             !is_light_enough_to_fail(context.plan, context.points, point)) {
    doubt = "no lower rate was confirmed";
  }
  if (doubt.empty()) return;
  finding.doubt(fmt::format("; {}", doubt),
                "Raise workload.time_budget, or name lower values in workload.rate.");
}

void explain_breach(Finding& finding, const LatencyLimit& limit, const LoadMeasure& measure) {
  const bool alone = measure.shape.closed() && measure.streams == 1;
  if (measure.unanswered > 0 && limit.latency >= Latency::ttfa) {
    finding.explain(
        finding.summary + fmt::format("; {} of {} spent all their tokens on reasoning or blanks",
                                      measure.unanswered, measure.requests),
        "Raise workload.max_tokens, or have the model reason less.");
    return;
  }
  if (!measure.shape.closed()) {
    finding.summary += "; that is the lowest rate tried, though a closed loop kept the limit";
    finding.next_step = "Look for pauses in the server, or name lower values in workload.rate.";
    return;
  }
  finding.summary += alone ? "; it is too slow even alone" : "; no lighter load was tried";
  finding.next_step = alone ? "More replicas won't help: speed up one request, or relax the limit."
                            : "Add lower values to workload.concurrency, or relax the limit.";
}

// Whether the limit is broken only by answers that the plan's token limit cut off in their
// thinking. Nobody knows when those would have ended.
bool fails_only_by_token_limit(const CheckContext& context, const LoadPoint& point,
                               const LatencyLimit& limit) {
  if (limit.latency != Latency::e2e || point.measure.unanswered == 0) return false;
  const LoadStep& step = context.steps[point.step];
  const std::vector<const Timing*> timings = sample_of(step, context.excused).timings;
  const auto late = std::ranges::count_if(timings, [&](const Timing* timing) {
    return !timing->outcome.ok() ||
           timing->ended - (step.shape.closed() ? timing->sent : timing->due) > limit.limit;
  });
  return 100 * late <= (100 - limit.percentile) * std::ssize(timings);
}

Finding latency_finding(const CheckContext& context, const LoadPoint* point, std::size_t index) {
  const LatencyLimit& limit = context.plan.requirements.latencies[index];
  Finding finding = load_finding(name_of(limit), "s");
  finding.limit = to_seconds(limit.limit);
  if (point == nullptr || point->measure.requests == 0) return finding;
  const SloResult& slo = point->latencies[index];
  copy_slo_result(finding, *point, slo);
  if (!slo.measured) {
    const bool counts = limit.latency != Latency::tpot || point->measure.mean_output_tokens;
    finding.explain(fmt::format("no {} could be measured: {}", long_name(limit.latency),
                                counts ? "replies did not arrive piece by piece"
                                       : "the server does not count its tokens"),
                    counts ? "Turn streaming on in the server, and buffering off in any proxy."
                           : "Have the server report `usage` in its streams.");
    return finding;
  }
  finding.summary = latency_sentence(limit, slo, point->measure);
  if (const auto& problem = point->measure.client_problem) {
    blame_client(finding, *problem);
  } else if (finding.status == Status::inconclusive) {
    if (point->measure.failed > 0)
      finding.summary += fmt::format("; {} failed, and count as late", point->measure.failed);
    explain_undecided(finding, slo, context);
  } else if (finding.status == Status::pass && point->measure.cut_short) {
    finding.doubt("; that step was ended early", "Meet the other requirements, and run again.");
  }
  downgrade_if_unreliable(finding, context, *point);
  if (finding.status != Status::fail) return finding;
  explain_breach(finding, limit, point->measure);
  if (fails_only_by_token_limit(context, *point, limit)) finding.status = Status::inconclusive;
  return finding;
}

Finding death_finding(const LoadStep& step, int index) {
  const Outage& death = *step.death;
  Finding finding = load_finding("errors", "share");
  finding.set(Status::fail,
              fmt::format("the server stopped generating under {}: {}",
                          carries_workload(step.purpose) ? load_name(step.shape) : "long prompts",
                          death.cause),
              "Read the server's log. An overloaded server must queue or refuse, not die.");
  finding.samples = static_cast<int>(step.timings.size());
  finding.steps = {index};
  finding.log = death.log_tail;
  return finding;
}

Finding errors_finding(const CheckContext& context, const LoadPoint* point) {
  Finding finding = load_finding("errors", "share");
  if (point == nullptr || !point->errors.measured) return finding;
  const SloResult& slo = point->errors;
  const LoadMeasure& measure = point->measure;
  copy_slo_result(finding, *point, slo);
  const auto failed = std::lround(point->errors.measured->value * slo.samples);
  finding.summary = fmt::format("{} of {} failed at {}", failed, counted(slo.samples, "request"),
                                load_name(measure.shape));
  if (failed > 0) finding.summary += " (" + most_common_failure(context, *point) + ")";
  const Requirements& requirements = context.plan.requirements;
  if (requirements.errors) finding.summary += ", limit " + format_share(*requirements.errors);
  const bool only_busy = measure.failed > 0 && measure.shed == measure.failed;
  if (finding.status == Status::fail && only_busy && measure.shape.closed() &&
      (measure.streams > 1 || context.shared)) {
    finding.doubt("; even the lightest step was past its capacity",
                  "Add lower values to workload.concurrency, or lift the rate limit.");
  } else if (finding.status == Status::fail) {
    finding.next_step = "Look for these errors in the server's log.";
  } else if (finding.status == Status::inconclusive) {
    explain_undecided(finding, slo, context);
  } else if (!requirements.errors && requirements.latencies.empty()) {
    finding.summary += "; no latency or error limit was asked";
  }
  downgrade_if_unreliable(finding, context, *point);
  return finding;
}

}  // namespace

std::string most_common_failure(const CheckContext& context, const LoadPoint& point) {
  std::map<std::string, int> counts;
  for (std::size_t index = 0; index < context.steps.size(); ++index) {
    const LoadMeasure& measure = context.points.measures[index];
    const bool counts_too = point.measure.failed == 0 && carries_workload(measure.purpose) &&
                            measure.streams <= point.measure.streams;
    if (measure.failed == 0 || (index != point.step && !counts_too)) continue;
    for (const Timing* timing : sample_of(context.steps[index], context.excused).timings) {
      if (!timing->outcome.ok())
        ++counts[std::string(whole_characters(describe(timing->outcome), 200))];
    }
  }
  const auto top =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return top == counts.end() ? "" : top->first;
}

std::vector<Finding> load_findings(const CheckContext& context) {
  const LoadPoint* point = judged_point(context.plan, context.points);
  std::vector<Finding> findings;
  for (std::size_t index = 0; index < context.plan.requirements.latencies.size(); ++index)
    findings.push_back(latency_finding(context, point, index));
  findings.push_back(errors_finding(context, point));
  const auto fatal = std::ranges::find_if(
      context.steps, [](const LoadStep& step) { return step.death.has_value(); });
  if (fatal != context.steps.end())
    findings.back() = death_finding(*fatal, static_cast<int>(fatal - context.steps.begin()));
  return findings;
}

}  // namespace shakedown::performance
