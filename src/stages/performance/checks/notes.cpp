// What a reader of the load figures should know, though it decides nothing.

#include "base/text.hpp"
#include "stages/performance/checks/capacity.hpp"
#include "stages/performance/checks/checks.hpp"

namespace shakedown::performance {
namespace {

using Note = std::optional<std::string>;

std::string rate_at(const LoadMeasure& measure) {
  return fmt::format("{} {}/s at {}", format_number(work_rate(measure)),
                     measure.output_tokens_per_s ? "tokens" : "requests", load_name(measure.shape));
}

Note cliff_note(const std::vector<LoadPoint>& points) {
  const LoadMeasure* peak = nullptr;
  for (auto point = points.begin(); point != points.end() && !point->client_bound(); ++point) {
    const LoadMeasure& here = point->measure;
    if (peak != nullptr && fell_clearly(*peak, here)) {
      const auto back = std::find_if(point + 1, points.end(), [&](const LoadPoint& later) {
        return work_rate(later.measure) >= 0.9 * work_rate(*peak);
      });
      if (back == points.end()) {
        return fmt::format(
            "Throughput collapses past its peak, from {} to {}. Cap its concurrency.",
            rate_at(*peak), rate_at(here));
      }
      return fmt::format("Throughput has a cliff: {}, {}, then {}. Check its graph batch sizes.",
                         rate_at(*peak), rate_at(here), rate_at(back->measure));
    }
    if (peak == nullptr || work_rate(here) > work_rate(*peak)) peak = &here;
  }
  return std::nullopt;
}

Note overload_note(const CheckContext& context, const LoadPoint& judged) {
  for (const LoadPoint& point : context.points.closed) {
    const LoadMeasure& measure = point.measure;
    if (measure.streams <= judged.measure.streams || measure.failed == 0 || point.died) continue;
    return fmt::format("Past its capacity, at {}, {} of {} {} ({}).", load_name(measure.shape),
                       measure.failed, counted(measure.requests, "request"),
                       measure.shed == measure.failed ? "were turned away" : "failed",
                       most_common_failure(context, point));
  }
  return std::nullopt;
}

// No percentile of time per token shows a pause, since that is a mean over the reply.
Note stall_note(const CheckContext& context, const LoadPoint& judged) {
  const LoadPoint* worst =
      judged.measure.stalls.requests > 0 && !judged.client_bound() ? &judged : nullptr;
  for (const LoadPoint& point : context.points.closed) {
    if (worst == nullptr && point.measure.stalls.requests > 0 && !point.client_bound())
      worst = &point;
  }
  if (worst == nullptr) return std::nullopt;
  const Stalls& stalls = worst->measure.stalls;
  return fmt::format(
      "Streams stall: at {}, {} of {} paused between two tokens, for up to {}. The usual gap is "
      "{}.",
      load_name(worst->measure.shape), stalls.requests, counted(worst->measure.requests, "request"),
      format_seconds(stalls.longest_s), format_seconds(stalls.usual_gap_s));
}

Note unanswered_note(const CheckContext& /*ladder*/, const LoadPoint& judged) {
  if (judged.measure.unanswered == 0) return std::nullopt;
  return fmt::format("{} of {} spent all their tokens on reasoning or blanks, and gave no answer.",
                     judged.measure.unanswered, counted(judged.measure.requests, "request"));
}

Note client_note(const CheckContext& context, const LoadPoint& /*judged*/) {
  for (const auto* points : {&context.points.closed, &context.points.scheduled}) {
    for (const LoadPoint& point : *points) {
      if (const auto& problem = point.measure.client_problem) {
        return fmt::format(
            "At {} the client was the bottleneck, so that step is not relied on: {}.",
            load_name(point.measure.shape), problem->cause);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Judgment load_notes(const CheckContext& context) {
  Judgment result;
  const LoadPoint* judged = judged_point(context.plan, context.points);
  if (judged == nullptr) return result;
  if (context.shared) {
    result.notes.emplace_back(
        "Capacity was not measured: others may be using this server. If nobody is, set "
        "`dedicated: true`.");
    return result;
  }
  for (const LoadStep& step : context.steps) {
    if (step.unsent_sessions > 0)
      result.not_examined.push_back(fmt::format("the trace's last {} at speed {}, for lack of time",
                                                counted(step.unsent_sessions, "session"),
                                                format_number(step.shape.speed)));
  }
  for (const int streams : context.plan.workload.concurrency) {
    if (!context.points.closed.empty() && streams > context.points.closed.back().measure.streams)
      result.not_examined.push_back("load at " + counted(streams, "stream"));
  }
  if (const Note note = cliff_note(context.points.closed)) result.notes.push_back(*note);
  if (!capacity_of(context.plan, context.points)) {
    result.note("Capacity and cost were not measured: no {} was shown to keep the limits.",
                context.points.scheduled.empty() ? "load step" : "rate of arrivals");
  }
  for (const auto write : {overload_note, stall_note, unanswered_note, client_note}) {
    if (const Note note = write(context, *judged)) result.notes.push_back(*note);
  }
  return result;
}

Judgment judge_tenants(const CheckContext& context, const std::vector<std::string>& names,
                       std::size_t judged_step) {
  Judgment result;

  const LoadSample sample = sample_of(context.steps.at(judged_step), context.excused);
  const LoadMeasure& whole = context.points.measures.at(judged_step);
  for (std::size_t tenant = 0; tenant < names.size(); ++tenant) {
    const LoadSample part = sample_of_tenant(sample, static_cast<int>(tenant));
    result.get<Details>().tenants.push_back({names[tenant], measure_part(part, whole)});
    for (const LatencyLimit& limit : context.plan.requirements.latencies) {
      const auto percentile = latencies(part, limit.latency).percentile(limit.percentile, 0.05);
      if (!percentile || percentile->low <= to_seconds(limit.limit)) continue;
      result.note("The limits are held against all tenants together. By itself, {} is over {}.",
                  names[tenant], name_of(limit));
    }
  }
  return result;
}

}  // namespace shakedown::performance
