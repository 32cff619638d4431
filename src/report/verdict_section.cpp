#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/sections.hpp"
#include "report/widgets.hpp"
#include "report/wording.hpp"

namespace shakedown {
namespace {

constexpr std::size_t reasons_on_a_card = 3;
// They stand beside the headline figures where they were measured.
constexpr auto also_leading =
    std::to_array<std::string_view>({"scaling_efficiency", "recovery_s", "power_w"});

Html reasons_for(const PlatformResult& platform) {
  const std::vector<const Finding*> deciding = deciding_findings(platform);
  Html items;
  for (std::size_t i = 0; i < std::min(deciding.size(), reasons_on_a_card); ++i) {
    items += html("<li>{}<span>{}</span></li>", badge(deciding[i]->status), deciding[i]->summary);
  }
  if (deciding.size() > reasons_on_a_card) {
    items += html(R"(<li><a href="#{}">and {} more</a></li>)", anchor(platform, "findings"),
                  static_cast<int>(deciding.size() - reasons_on_a_card));
  }
  return html_if(R"(<ul class="reasons">{}</ul>)", items);
}

Html verdict_card(const PlatformResult& platform, Verdict verdict) {
  const Html scope =
      verdict == Verdict::qualified
          ? html_if(R"(<p class="scope">Qualified {}.</p>)", platform.scope)
          : html_if(R"(<p class="muted">Qualification was sought {}.</p>)", platform.scope);
  const Html counts =
      platform.findings.empty()
          ? escaped(tally(platform))
          : html(R"(<a href="#{}">{}</a>)", anchor(platform, "findings"), tally(platform));
  return html(
      R"(<article class="card verdict {}"><div class="head"><h3>{}</h3>{})"
      "<span class=\"counts\">{}</span></div>{}{}{}{}</article>\n",
      tone_of(verdict), platform.name, badge(verdict), counts, scope, reasons_for(platform),
      bullets(platform.notes),
      html_if(R"(<p class="muted"><b>Not examined:</b> {}.</p>)", join(platform.not_examined)));
}

Html figure_cell(const PlatformResult& platform, std::string_view id) {
  const Figure* figure = find_figure(platform, id);
  if (figure == nullptr) return not_measured();
  const std::string note =
      replace_all(replace_all(figure->note, "at least: ", ""), "at most: ", "");
  const std::optional<Interval>& bracket = figure->bracket;
  const bool bracketed = bracket && std::isfinite(bracket->high) &&
                         bounds(*bracket, figure->metric.unit) !=
                             bounds({0, figure->value, figure->value}, figure->metric.unit);
  return html(
      R"({}<b class="figure">{}</b> <span class="tag">{}</span>{}{}{})", bound_prefix(*figure),
      id == cost_metric ? price(figure->value) : quantity(figure->value, figure->metric.unit),
      name_of(figure->basis), is_conditional(platform, *figure) ? conditional_remark() : Html{},
      bracketed ? html("<small>from {}</small>", bounds(*bracket, figure->metric.unit)) : Html{},
      html_if("<small>{}</small>", note));
}

// The headline figures have a row even where nobody has them, so that their absence shows.
std::vector<Metric> compared_metrics(const Result& result) {
  std::vector<Metric> metrics;
  for (const Headline& each : headlines) metrics.push_back({.id = each.id, .label = each.label});
  for (const PlatformResult& platform : result.platforms) {
    for (const Figure& figure : platform.figures) {
      const auto known = std::ranges::find(metrics, figure.metric.id, &Metric::id);
      (known == metrics.end() ? metrics.emplace_back() : *known) = figure.metric;
    }
  }
  return metrics;
}

Html side_by_side(const Result& result) {
  std::vector<ComparisonRow> rows{{html("Verdict")}};
  for (const PlatformResult* platform : reference_first(result)) {
    rows.back().cells.push_back(platform->verdict
                                    ? badge(*platform->verdict)
                                    : html(R"(<span class="absent">not a candidate</span>)"));
  }
  std::vector<ComparisonRow> further;
  for (const Metric& metric : compared_metrics(result)) {
    const bool leads = std::ranges::count(headlines, metric.id, &Headline::id) > 0 ||
                       std::ranges::count(also_leading, metric.id) > 0;
    ComparisonRow& row = (leads ? rows : further).emplace_back();
    row.head = escaped(capitalized(metric.label));
    for (const PlatformResult* platform : reference_first(result))
      row.cells.push_back(figure_cell(*platform, metric.id));
  }
  const Html rest = further.empty()
                        ? Html{}
                        : html("<details><summary>All other figures</summary>{}</details>",
                               comparison(result, further));
  return html_if("<h3>Side by side</h3>{}", comparison(result, rows)) + rest;
}

}  // namespace

Html verdict_section(const Evidence& /*evidence*/, const Result& result) {
  Html cards;
  std::vector<std::string> notes = result.notes;
  for (const PlatformResult& platform : result.platforms) {
    if (platform.verdict) {
      cards += verdict_card(platform, *platform.verdict);
      continue;
    }
    for (const std::string& note : platform.notes) notes.push_back(platform.name + ": " + note);
  }
  if (cards.empty()) cards = html("<p>This run has no candidate, so nothing is qualified.</p>");
  return cards + bullets(notes) + side_by_side(result);
}

}  // namespace shakedown
