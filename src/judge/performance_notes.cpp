// What a reader of the load figures should know, though it decides nothing.
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/performance.hpp"
#include "stats/ratio.hpp"

namespace shakedown {
namespace {

std::string rate_at(const LoadMeasure& measure) {
  return fmt::format("{} {}/s at {}", format_number(work_rate(measure)),
                     measure.output_tokens_per_s ? "tokens" : "requests",
                     counted(measure.streams, "stream"));
}

std::optional<std::string> cliff_note(const std::vector<Rung>& rungs) {
  const LoadMeasure* peak = nullptr;
  for (auto rung = rungs.begin(); rung != rungs.end() && !rung->client_bound; ++rung) {
    const LoadMeasure& here = rung->measure;
    if (peak != nullptr && fell_clearly(*peak, here)) {
      const auto back = std::find_if(rung + 1, rungs.end(), [&](const Rung& later) {
        return work_rate(later.measure) >= 0.9 * work_rate(*peak);
      });
      if (back == rungs.end()) {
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

std::optional<std::string> overload_note(const Ladder& ladder, const Rung& best) {
  for (const Rung& rung : ladder.rungs) {
    const LoadMeasure& measure = rung.measure;
    if (measure.streams <= best.measure.streams || measure.failed == 0 || rung.died) continue;
    return fmt::format("Past its capacity, at {}, {} of {} {} ({}).",
                       counted(measure.streams, "stream"), measure.failed,
                       counted(measure.requests, "request"),
                       measure.shed == measure.failed ? "were turned away" : "failed",
                       commonest_failure(ladder.steps, measure.streams, measure.streams));
  }
  return std::nullopt;
}

std::map<int, Cluster> output_by_row(const PlatformEvidence& evidence) {
  std::map<int, Cluster> rows;
  for (const LoadStep& step : evidence.steps) {
    for (const Timing& timing : step.timings) {
      if (!timing.outcome.ok() || !timing.usage.output_tokens) continue;
      rows[timing.row].sum += *timing.usage.output_tokens;
      rows[timing.row].size += 1;
    }
  }
  return rows;
}

}  // namespace

void add_load_notes(const Ladder& ladder, PlatformResult& result) {
  if (ladder.rungs.empty()) return;
  if (ladder.shared) {
    result.notes.emplace_back(
        "Capacity and cost were not measured: others may be using this server. If nobody is, set "
        "`dedicated: true`.");
    return;
  }
  if (const auto note = cliff_note(ladder.rungs)) result.notes.push_back(*note);
  const Rung* best = best_rung(ladder.rungs);
  if (best == nullptr) {
    result.notes.emplace_back(
        "Capacity and cost were not measured: no load step was shown to keep the limits.");
  } else if (const auto note = overload_note(ladder, *best)) {
    result.notes.push_back(*note);
  }
  const auto bound = std::ranges::find(ladder.rungs, true, &Rung::client_bound);
  if (bound != ladder.rungs.end()) {
    result.notes.push_back(
        fmt::format("At {} shakedown itself was the bottleneck, so that step is not relied on.",
                    counted(bound->measure.streams, "stream")));
  }
}

void note_unequal_work(const PlatformEvidence& own, const PlatformEvidence& reference,
                       PlatformResult& result) {
  // Ladders stop at different points, so only rows that both served are compared.
  const std::map<int, Cluster> theirs = output_by_row(reference);
  double here = 0;
  double there = 0;
  int rows = 0;
  for (const auto& [row, output] : output_by_row(own)) {
    const auto other = theirs.find(row);
    if (other == theirs.end()) continue;
    here += output.sum / output.size;
    there += other->second.sum / other->second.size;
    ++rows;
  }
  if (std::abs(here - there) <= 0.2 * there) return;
  result.notes.push_back(fmt::format(
      "The platforms did unequal work: on the same {}, answers averaged {} tokens here and {} on "
      "the reference. Compare tokens per second, not requests.",
      counted(rows, "prompt"), format_number(here / rows), format_number(there / rows)));
}

}  // namespace shakedown
