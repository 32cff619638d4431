#include <algorithm>
#include <functional>
#include <map>

#include "base/units.hpp"
#include "report/line_chart.hpp"
#include "report/performance_tables.hpp"
#include "report/sections.hpp"
#include "report/widgets.hpp"
#include "report/wording.hpp"

namespace shakedown {
namespace {

using StepReading = std::function<std::optional<double>(const LoadMeasure&)>;
using PointsOf = std::function<std::vector<ChartPoint>(const PlatformResult&)>;

constexpr ChartBase by_streams{"concurrent streams"};
constexpr ChartBase by_rate{"requests offered per second", false};

std::vector<ChartLine> lines_of(const Result& result, const PointsOf& points_of) {
  std::vector<ChartLine> lines;
  for (const PlatformResult* platform : reference_first(result)) {
    ChartLine line{pen_of(result, *platform), points_of(*platform)};
    if (!line.points.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<ChartLine> step_lines(const Result& result, bool closed, const StepReading& read) {
  return lines_of(result, [&](const PlatformResult& platform) {
    std::vector<ChartPoint> points;
    for (const LoadMeasure& step : platform.ladder) {
      if (!carries_workload(step.purpose) || step.shape.closed() != closed || step.client_problem)
        continue;
      if (const auto value = read(step))
        points.push_back(
            {closed ? step.streams : step.shape.rate, *value, step.purpose != Purpose::explore});
    }
    return points;
  });
}

Html throughput_charts(const Result& result) {
  const auto tokens = step_lines(result, true, &LoadMeasure::output_tokens_per_s);
  const auto requests = step_lines(result, true, &LoadMeasure::requests_per_s);
  Html charts = draw({"Output tokens per second", "", tokens, {}, by_streams});
  // A server that doesn't count tokens would otherwise have no line at all.
  if (requests.size() > tokens.size())
    charts += draw({"Requests per second", "", requests, {}, by_streams});
  return charts;
}

// The ladder's steps are too short for a tail, so its charts show medians.
Html latency_chart(const Result& result, bool closed, Latency latency, int percent,
                   const std::vector<ChartLimit>& limits) {
  const auto read = [&](const LoadMeasure& step) {
    const std::optional<Interval> figure = step.percentile(latency, percent);
    return figure ? std::optional(figure->value) : std::nullopt;
  };
  return draw({fmt::format("{}, p{}", capitalized(long_name(latency)), percent), "s",
               step_lines(result, closed, read), limits, closed ? by_streams : by_rate});
}

Html latency_charts(const Plan& plan, const Result& result) {
  const bool scheduled = !step_lines(result, false, &LoadMeasure::offered_per_s).empty();
  const std::vector<LatencyLimit>& limits = plan.requirements.latencies;
  Html charts;
  for (const Latency latency : {Latency::ttft, Latency::tpot})
    charts += latency_chart(result, true, latency, 50, {});
  for (const LatencyLimit& limit : limits) {
    const double seconds = to_seconds(limit.limit);
    charts += latency_chart(result, !scheduled, limit.latency, limit.percentile,
                            {{"limit " + format_seconds(seconds), seconds}});
  }
  if (scheduled && limits.empty()) charts += latency_chart(result, false, Latency::ttft, 90, {});
  return charts;
}

Html prefill_charts(const Result& result) {
  const auto lengths = lines_of(result, [](const PlatformResult& platform) {
    std::vector<ChartPoint> points;
    for (const ContextRow& row : platform.performance.context) {
      if (row.ttft_s) points.push_back({static_cast<double>(row.stated_tokens), *row.ttft_s});
    }
    return points;
  });
  const auto gains = lines_of(result, [](const PlatformResult& platform) {
    std::vector<ChartPoint> points;
    points.reserve(platform.performance.cache.size());
    for (const CacheRow& row : platform.performance.cache)
      points.push_back({row.working_set_tokens, row.gain()});
    return points;
  });
  Html charts;
  if (!lengths.empty())
    charts += draw({"Time to first token, alone", "s", lengths, {}, {"prompt tokens"}});
  if (!gains.empty())
    charts += draw(
        {"Cold over warm first token", "", gains, {{"no gain", 1}}, {"tokens in the working set"}});
  return charts;
}

}  // namespace

Html performance_section(const Evidence& evidence, const Result& result) {
  Html legend;
  Html tables;
  for (const PlatformResult* platform : reference_first(result)) {
    if (platform->ladder.empty()) continue;
    legend += legend_entry(pen_of(result, *platform), platform_title(*platform));
    tables += performance_tables(evidence.plan(), *platform);
  }
  if (tables.empty()) return {};
  return html(
      "<p>A ladder of concurrent streams finds the peak. Under a rate, requests arrive on schedule "
      "whatever the server does, and latency counts from when each was due. A failed request "
      "counts "
      "as infinitely slow. A mark in a ring is a longer repeat on fresh requests.</p>"
      R"(<div class="legend">{}</div><div class="charts">{}{}{}</div>{})",
      legend, throughput_charts(result), latency_charts(evidence.plan(), result),
      prefill_charts(result), tables);
}

}  // namespace shakedown
