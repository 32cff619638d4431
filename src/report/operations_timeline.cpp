#include "report/operations_timeline.hpp"

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "report/axis.hpp"
#include "report/widgets.hpp"

namespace shakedown {
namespace {

// The lanes, within a view of 500 by 94.
struct Lanes {
  static constexpr double left = 58;
  static constexpr double right = 494;

  Instant began, ended;

  [[nodiscard]] double x(Instant time) const {
    const double share = to_seconds(time - began) / std::max(1e-9, to_seconds(ended - began));
    return std::lerp(left, right, std::clamp(share, 0.0, 1.0));
  }
  // What is wrong is also taller, so that color is not the only signal.
  [[nodiscard]] Html bar(Status tone, Instant from, Instant to, double middle) const {
    const double height = tone == Status::pass ? 5 : 13;
    return html(R"(<rect class="mark {}" x="{}" y="{}" width="{}" height="{}"/>)", tone_of(tone),
                x(from), middle - (height / 2), std::max(1.0, x(to) - x(from)), height);
  }
};

Status tone_of_pulse(Sight sight) {
  if (sight == Sight::right) return Status::pass;
  return sight == Sight::wrong || sight == Sight::failed ? Status::fail : Status::inconclusive;
}

Html pulse_lane(const Lanes& lanes, const std::vector<Pulse>& pulses) {
  Html svg;
  Instant from = lanes.began;
  for (std::size_t first = 0, last = 0; first < pulses.size(); first = ++last) {
    const Status tone = tone_of_pulse(pulses[first].sight);
    while (last + 1 < pulses.size() && tone_of_pulse(pulses[last + 1].sight) == tone) ++last;
    Instant to = lanes.ended;
    if (last + 1 < pulses.size()) {
      const Pulse& next = pulses[last + 1];
      to = std::max(pulses[last].ended, next.sight == Sight::hung ? next.sent : next.ended);
    }
    svg += lanes.bar(tone, from, to, 26);
    from = to;
  }
  return svg;
}

Html health_lane(const Lanes& lanes, const std::vector<HealthSpan>& spans) {
  Html svg;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const bool last = i + 1 == spans.size();
    // A soak's windows repeat the span that is under way.
    if (!last && spans[i + 1].began == spans[i].began) continue;
    Status tone = spans[i].status / 100 == 2 ? Status::pass : Status::fail;
    if (spans[i].status == 404) tone = Status::skipped;
    svg += lanes.bar(tone, spans[i].began, last ? lanes.ended : spans[i + 1].began, 45);
  }
  return svg;
}

// The worst that happened to the background's requests that were sent in each slice of time.
Html load_lane(const Lanes& lanes, const Drill& drill) {
  constexpr int slices = 110;
  const Duration slice = std::max<Duration>(1ns, (lanes.ended - lanes.began) / slices);
  std::array<int, slices + 1> worst{};
  for (const Timing& timing : drill.timings) {
    if (timing.row < 0 || timing.sent < lanes.began || timing.sent > lanes.ended) continue;
    const bool waited =
        timing.outcome.shed() || timing.outcome.timed_out() ||
        std::max(timing.first - timing.sent, timing.longest_gap) > drill.gauge.patience;
    const bool served = timing.outcome.completed() || timing.outcome.ending == Ending::abandoned;
    int& cell = worst.at(std::min<std::size_t>(slices, (timing.sent - lanes.began) / slice));
    cell = std::max({cell, 1, waited ? 2 : 0, served || waited ? 0 : 3});
  }
  constexpr std::array tones{Status::skipped, Status::pass, Status::inconclusive, Status::fail};
  Html svg;
  for (int i = 0; i <= slices; ++i) {
    const auto cell = static_cast<std::size_t>(worst.at(static_cast<std::size_t>(i)));
    const Instant from = lanes.began + (i * slice);
    if (cell > 0) svg += lanes.bar(tones.at(cell), from, from + (slice * 3 / 4), 64);
  }
  return svg;
}

Html time_axis(const Lanes& lanes, Instant zero) {
  Html svg;
  const double seconds = to_seconds(lanes.ended - zero);
  for (const double tick : linear_axis(std::max(seconds, 0.001)).ticks) {
    if (tick > seconds) continue;
    const double x = lanes.x(zero + from_seconds(tick));
    svg += html(
        R"(<path class="grid" d="M{} 16V76"/><text x="{}" y="89" text-anchor="middle">{}</text>)",
        x, x, tick == 0 ? "0" : format_seconds(tick));
  }
  return svg;
}

Html events_of(const Lanes& lanes, const Drill& drill) {
  Html svg;
  double free_from = 0;
  const auto flag = [&](Instant at, std::string_view label) {
    const double x = lanes.x(at);
    svg += html(R"(<path class="limit" d="M{} 14V76"/>)", x);
    if (x < free_from) return;
    svg += html(R"(<text x="{}" y="10" text-anchor="middle">{}</text>)", std::min(x, 476.0), label);
    free_from = x + 46;
  };
  if (drill.kind != DrillKind::soak) flag(drill.injected, is_flood(drill.kind) ? "load" : "fault");
  const bool relaunched = !drill.relaunches.empty() && drill.relaunches.front().planned;
  if (drill.released > drill.struck && !relaunched)
    flag(drill.released, is_flood(drill.kind) ? "end" : "repair");
  for (const Relaunch& relaunch : drill.relaunches) flag(relaunch.at, "launch");
  return svg;
}

}  // namespace

Html draw_timeline(const Drill& drill, const DrillRow& row) {
  const Lanes lanes{drill.began, drill.ended};
  Html svg = time_axis(lanes, drill.injected) + pulse_lane(lanes, drill.pulses) +
             health_lane(lanes, drill.health);
  const Html load = load_lane(lanes, drill);
  svg += load + events_of(lanes, drill);
  svg += html(R"(<text y="30">answers</text>{}{})",
              drill.health.empty() ? Html{} : html(R"(<text y="49">health</text>)"),
              load.empty() ? Html{} : html(R"(<text y="68">load</text>)"));
  return html(
      R"(<figure><figcaption>{0} {1}</figcaption><svg viewBox="0 0 500 94" role="img" )"
      R"(aria-label="The timeline of {0}; the table above has the figures">{2}</svg></figure>)",
      row.name, badge(row.status), svg);
}

Html timeline_legend() {
  const auto entry = [](Status tone, std::string_view meaning) {
    const int height = tone == Status::pass ? 5 : 12;
    return html(
        R"(<span><svg width="22" height="12"><rect class="mark {}" y="{}" width="22" height="{}"/></svg>{}</span>)",
        tone_of(tone), (12 - height) / 2, height, meaning);
  };
  return html(R"(<p class="legend">{}{}{}</p>)", entry(Status::pass, "right, or 200"),
              entry(Status::inconclusive, "hung, or turned away"),
              entry(Status::fail, "failed, or wrong"));
}

Html draw_trend(const TrendRow& row) {
  if (row.points.size() < 2) return {};
  const auto [low, high] = std::ranges::minmax(row.points, {}, &Observation::value);
  // A line that fills its box would make any wiggle look like a trend.
  const double range =
      std::max({high.value - low.value, 0.05 * high.value, row.id == "drift" ? 0.015 : 1e-9});
  const double seconds = std::max(1e-9, to_seconds(row.points.back().at - row.points.front().at));
  Html path;
  for (std::size_t i = 0; i < row.points.size(); i += 1 + (row.points.size() / 200)) {
    const Observation& point = row.points[i];
    path += html("{},{} ", 200 * to_seconds(point.at - row.points.front().at) / seconds,
                 24 - (22 * (point.value - low.value) / range));
  }
  return html(
      R"(<svg class="{}" width="200" height="26" aria-hidden="true"><polyline class="trace" points="{}"/></svg>)",
      row.fails ? "fail" : "s0", path);
}

}  // namespace shakedown
