#include <algorithm>
#include <cmath>

#include "report/axis.hpp"
#include "report/line_chart.hpp"
#include "report/sections.hpp"
#include "report/widgets.hpp"
#include "report/wording.hpp"

namespace shakedown {
namespace {

const Figure* cost_of(const PlatformResult& platform) {
  const Figure* cost = find_figure(platform, cost_metric);
  return cost != nullptr && std::isfinite(cost->value) ? cost : nullptr;
}

Html cost_line(const Result& result, const PlatformResult& platform, const Axis& axis) {
  const Figure* cost = cost_of(platform);
  Html bar;
  Html figure = not_measured();
  if (cost != nullptr) {
    const bool conditional = is_conditional(platform, *cost);
    bar = html(R"(<svg class="{}" aria-hidden="true"><rect class="{}" y="50%" width="{}%" )"
               R"x(height="18" rx="3" transform="translate(0 -9)"/></svg>)x",
               pen_of(result, platform).tone, conditional ? "conditional" : "mark",
               100 * axis.share(cost->value));
    figure =
        html(R"({}<b class="figure">{}</b> <span class="tag">{}</span>{})", bound_prefix(*cost),
             price(cost->value), name_of(cost->basis), conditional ? conditional_remark() : Html{});
  }
  return html("<div class=\"plot\"><div><span>{}</span></div>{}<div>{}</div><div>{}</div></div>\n",
              platform_title(platform), bar.empty() ? html("<svg></svg>") : bar, figure,
              platform.verdict ? badge(*platform.verdict) : Html{});
}

}  // namespace

Html cost_section(const Evidence& /*evidence*/, const Result& result) {
  const Figure* highest = nullptr;
  std::vector<std::string> notes;
  for (const PlatformResult* platform : reference_first(result)) {
    const Figure* cost = cost_of(*platform);
    if (cost == nullptr) continue;
    if (highest == nullptr || cost->value > highest->value) highest = cost;
    if (!cost->note.empty()) notes.push_back(platform->name + ": " + cost->note);
  }
  if (highest == nullptr) return {};
  Html lines;
  for (const PlatformResult* platform : reference_first(result)) {
    lines += cost_line(result, *platform, Axis{.high = highest->value});
  }
  return html(
      "<p><b>Per million output tokens</b>, in the currency of the plan's prices. Cost "
      "ranks platforms; it never qualifies one.</p>{}{}",
      lines, bullets(notes));
}

}  // namespace shakedown
