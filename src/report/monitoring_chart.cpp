#include "report/monitoring_chart.hpp"

#include <algorithm>
#include <cmath>

#include "readers/summary.hpp"
#include "report/axis.hpp"
#include "report/line_chart.hpp"
#include "report/wording.hpp"

namespace shakedown {
namespace {

// The plotting area within a view of 1000 by 220.
struct PowerFrame {
  static constexpr double left = 64;
  static constexpr double right = 985;
  static constexpr double top = 34;
  static constexpr double bottom = 180;

  Instant origin;
  double unit_s = 1;
  Axis across;
  Axis up;

  [[nodiscard]] double x(Instant at) const {
    return std::lerp(left, right, across.share(to_seconds(at - origin) / unit_s));
  }
  [[nodiscard]] double y(double watts) const { return std::lerp(bottom, top, up.share(watts)); }
};

Html power_axes(const PowerFrame& frame, std::string_view unit) {
  Html svg;
  for (const double tick : frame.up.ticks) {
    svg +=
        html(R"(<path class="grid" d="M{} {}H{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)",
             PowerFrame::left, frame.y(tick), PowerFrame::right, PowerFrame::left - 6,
             frame.y(tick) + 4, quantity(tick, tick == 0 ? "" : "W"));
  }
  for (const double tick : frame.across.ticks) {
    svg += html(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                frame.x(frame.origin + from_seconds(tick * frame.unit_s)), PowerFrame::bottom + 17,
                quantity(tick, ""));
  }
  return svg + html(R"(<text x="{}" y="{}" text-anchor="middle">{} since the first reading</text>)",
                    (PowerFrame::left + PowerFrame::right) / 2, PowerFrame::bottom + 34, unit);
}

// The line breaks at a gap. Round caps keep a lone reading visible.
Html power_trace(const PowerFrame& frame, const std::vector<Observation>& power) {
  Html path;
  bool drawing = false;
  for (const auto& [at, watts] : power) {
    if (!std::isnan(watts))
      path +=
          html("{}{} {}{}", drawing ? "L" : "M", frame.x(at), frame.y(watts), drawing ? "" : "h0");
    drawing = !std::isnan(watts);
  }
  return html(R"(<path class="trace" stroke-linecap="round" d="{}"/>)", path);
}

Html measured_window(const PowerFrame& frame, const TimeWindow& window) {
  return html(R"(<rect class="conditional" x="{0}" y="{1}" width="{2}" height="{3}"/>)"
              R"(<text class="limit-label" x="{4}" y="{5}" text-anchor="middle">measured</text>)",
              frame.x(window.begin), PowerFrame::top, frame.x(window.end) - frame.x(window.begin),
              PowerFrame::bottom - PowerFrame::top,
              (frame.x(window.begin) + frame.x(window.end)) / 2, PowerFrame::bottom - 6);
}

// Names stand in two rows, and one that has no room is left to the tooltip.
Html fault_marks(const PowerFrame& frame, const std::vector<Drill>& drills) {
  Html marks;
  std::array<double, 2> taken{};
  for (const Drill& drill : drills) {
    if (!has_fault(drill)) continue;
    const double x = frame.x(drill.injected);
    marks += html(R"(<path class="limit" opacity=".4" d="M{} {}V{}"><title>{}</title></path>)", x,
                  PowerFrame::top, PowerFrame::bottom, drill.name);
    const double half = 3.2 * static_cast<double>(drill.name.size());
    const std::size_t row = taken[0] < x - half ? 0 : 1;
    if (taken.at(row) >= x - half) continue;
    taken.at(row) = x + half + 4;
    marks += html(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", x,
                  PowerFrame::top - (row == 0 ? 5 : 18), spaced(drill.name));
  }
  return marks;
}

}  // namespace

Html power_chart(const Evidence& evidence, const Result& result, const PlatformResult& platform) {
  const MonitoringResult& seen = platform.monitoring;
  if (seen.power.size() < 2) return {};
  double highest = 0;
  for (const Observation& point : seen.power) highest = std::fmax(highest, point.value);
  const double seconds = to_seconds(seen.power.back().at - seen.power.front().at);
  std::pair<double, std::string_view> unit{1, "seconds"};
  if (seconds > 600) unit = {60, "minutes"};
  if (seconds > 36000) unit = {3600, "hours"};
  PowerFrame frame{seen.power.front().at, unit.first};
  frame.across = linear_axis(seconds / unit.first);
  frame.across.high = seconds / unit.first;
  std::erase_if(frame.across.ticks, [&](double tick) { return tick > frame.across.high; });
  frame.up = linear_axis(highest);
  return html(
      R"(<figure style="margin:0"><figcaption>Power <span class="tag">{} boundary{}</span></figcaption>)"
      R"(<div class="scroll"><svg class="{}" viewBox="0 0 1000 220" style="min-width:40rem" role="img" )"
      R"(aria-label="Power over time">{}{}{}{}</svg></div></figure>)",
      name_of(boundary_of(seen.power_subject)),
      seen.power_subject == Subject::processor ? ", CPUs only" : "", pen_of(result, platform).tone,
      power_axes(frame, unit.second), seen.window ? measured_window(frame, *seen.window) : Html{},
      fault_marks(frame, evidence.of(platform.name).drills), power_trace(frame, seen.power));
}

}  // namespace shakedown
