#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/units.hpp"
#include "report/line_chart.hpp"
#include "report/sections.hpp"
#include "report/widgets.hpp"
#include "report/wording.hpp"

namespace shakedown {
namespace {

using StepReading = std::function<std::optional<double>(const LoadMeasure&)>;

std::vector<ChartLine> lines_of(const Result& result, const StepReading& read) {
  std::vector<ChartLine> lines;
  for (const PlatformResult* platform : reference_first(result)) {
    ChartLine line{pen_of(result, *platform)};
    for (const LoadMeasure& step : platform->ladder) {
      if (const auto value = read(step))
        line.points.push_back({step.streams, *value, step.confirms});
    }
    if (!line.points.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

Html throughput_charts(const Result& result) {
  const auto tokens = lines_of(result, &LoadMeasure::output_tokens_per_s);
  const auto requests = lines_of(result, &LoadMeasure::requests_per_s);
  Html charts = draw({"Output tokens per second", "", tokens});
  // A server that doesn't count tokens would otherwise have no line at all.
  if (requests.size() > tokens.size()) charts += draw({"Requests per second", "", requests});
  return charts;
}

double at_percentile(const Percentiles& latency, int percentile) {
  if (percentile == 50) return latency.p50;
  return percentile == 90 ? latency.p90 : latency.p99;
}

// A chart for each percentile that has a limit, or else for the median. A step has no p95, so that
// limit is drawn over the p99, which can only look worse.
Html latency_charts(const Plan& plan, const Result& result, Latency latency) {
  std::map<int, std::vector<ChartLimit>> limits;
  for (const LatencyLimit& limit : plan.requirements.latencies) {
    if (limit.latency != latency) continue;
    const double seconds = to_seconds(limit.limit);
    limits[limit.percentile > 90 ? 99 : limit.percentile].push_back(
        {fmt::format("p{} limit {}", limit.percentile, format_seconds(seconds)), seconds});
  }
  if (limits.empty()) limits[50] = {};
  Html charts;
  for (const auto& [percentile, drawn] : limits) {
    const auto read = [latency, wanted = percentile](const LoadMeasure& step) {
      const auto& measured = latency == Latency::ttft ? step.ttft : step.tpot;
      return measured ? std::optional(at_percentile(*measured, wanted)) : std::nullopt;
    };
    const auto* const name = latency == Latency::ttft ? "Time to first token" : "Time per token";
    charts += draw({fmt::format("{}, p{}", name, percentile), "s", lines_of(result, read), drawn});
  }
  return charts;
}

Html number_cell(const std::optional<double>& value) {
  return html("<td>{}</td>", value ? escaped(quantity(*value, "")) : not_measured());
}

Html latency_cells(const std::optional<Percentiles>& latency) {
  if (!latency) return html(R"(<td colspan="3">{}</td>)", not_measured());
  return html("<td>{}</td><td>{}</td><td>{}</td>", quantity(latency->p50, "s"),
              quantity(latency->p90, "s"), quantity(latency->p99, "s"));
}

Html step_cells(const LoadMeasure& step) {
  const Html failed =
      step.failed > 0 ? badge(Status::fail, std::to_string(step.failed)) : html("0");
  Html tags;
  if (step.confirms) tags += html(R"( <span class="tag">repeat</span>)");
  if (step.relied_on) tags += html(R"( <span class="tag strong">capacity</span>)");
  return html(R"(<th scope="row">{}{}</th><td>{}</td><td>{}{}</td>)", step.streams, tags,
              step.requests, failed,
              step.shed > 0 ? html("<small>{} as busy</small>", step.shed) : Html{}) +
         number_cell(step.requests_per_s) + number_cell(step.output_tokens_per_s) +
         latency_cells(step.ttft) + latency_cells(step.tpot) +
         number_cell(step.mean_prompt_tokens) + number_cell(step.mean_output_tokens) +
         html("<td>{}%</td>", fmt::format("{:.0f}", 100 * step.client_cpu));
}

Html ladder_table(const Plan& plan, const PlatformResult& platform) {
  Html rows;
  std::set<int> anchored;
  for (const LoadMeasure& step : platform.ladder) {
    const bool first = anchored.insert(step.streams).second;
    rows += html("<tr{}>{}</tr>\n",
                 html_if(R"( id="{}")", first ? anchor(platform, "step", step.streams) : ""),
                 step_cells(step));
  }
  const Platform* planned = find_platform(plan, platform.name);
  const bool shared = planned != nullptr && is_shared(plan, *planned);
  return html(
      R"(<h3>{}</h3>{}<div class="scroll" tabindex="0"><table class="numbers"><thead><tr>)"
      R"(<th rowspan="2">Streams</th><th colspan="2">Requests</th><th colspan="2">Per second</th>)"
      R"(<th colspan="3">Time to first token</th><th colspan="3">Time per token</th>)"
      R"(<th colspan="2">Mean tokens</th><th rowspan="2">Client CPU</th></tr><tr><th>sent</th>)"
      "<th>failed</th><th>requests</th><th>tokens</th><th>p50</th><th>p90</th><th>p99</th>"
      "<th>p50</th><th>p90</th><th>p99</th><th>in</th><th>out</th></tr></thead>"
      "<tbody>{}</tbody></table></div>\n",
      platform_title(platform),
      shared ? html(R"(<p class="muted">Others may be using it, so it got little load. These )"
                    "steps don't show its capacity.</p>")
             : Html{},
      rows);
}

}  // namespace

Html performance_section(const Evidence& evidence, const Result& result) {
  Html legend;
  Html tables;
  bool repeats = false;
  for (const PlatformResult* platform : reference_first(result)) {
    if (platform->ladder.empty()) continue;
    legend += legend_entry(pen_of(result, *platform), platform_title(*platform));
    tables += ladder_table(evidence.plan(), *platform);
    repeats = repeats || std::ranges::any_of(platform->ladder, &LoadMeasure::confirms);
  }
  if (tables.empty()) return {};
  return html(
      "<p>Each step keeps a fixed number of requests in flight. A failed request counts as "
      "infinitely slow.{}</p>"
      R"(<div class="legend">{}</div><div class="charts">{}{}{}</div>{})",
      repeats
          ? " A mark in a ring is a longer repeat on fresh requests, which bounds the latencies."
          : "",
      legend, throughput_charts(result), latency_charts(evidence.plan(), result, Latency::ttft),
      latency_charts(evidence.plan(), result, Latency::tpot), tables);
}

}  // namespace shakedown
