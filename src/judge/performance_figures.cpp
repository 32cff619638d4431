#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "judge/performance.hpp"

namespace shakedown {
namespace {

constexpr Metric requests_at_slo{
    "requests_per_s_at_slo", "Requests per second", "1/s",
    "Served requests per second at the best concurrency that keeps the limits."};
constexpr Metric tokens_at_slo{
    "output_tokens_per_s_at_slo", "Output tokens per second", "1/s",
    "Output tokens per second at that concurrency, by the server's count."};
constexpr Metric concurrency_at_slo{"concurrency_at_slo", "Concurrency", "streams",
                                    "The requests in flight at which the capacity was measured."};
constexpr Metric ttft_at_slo{"ttft_p50_at_slo", "First token, at capacity", "s",
                             "Median time from sending a request to its first output."};
constexpr Metric tpot_at_slo{"tpot_p50_at_slo", "Time per token, at capacity", "s",
                             "Median time per output token after the first chunk."};
constexpr Metric ttft_alone{"ttft_p50_alone", "First token, alone", "s",
                            "Median time to the first output with one request in flight."};
constexpr Metric tpot_alone{"tpot_p50_alone", "Time per token, alone", "s",
                            "Median time per output token with one request in flight."};

void add_median(PlatformResult& result, const Metric& metric,
                const std::optional<Percentiles>& latency) {
  if (latency && std::isfinite(latency->p50)) result.figures.push_back({metric, latency->p50});
}

std::string capacity_caveat(const Ladder& ladder, const Rung& best) {
  std::vector<std::string> parts;
  const bool saw_past_it = std::ranges::any_of(ladder.rungs, [&](const Rung& rung) {
    return rung.measure.streams > best.measure.streams && !rung.client_bound;
  });
  if (!saw_past_it) {
    parts.emplace_back(&best == &ladder.rungs.back() ? "at least: the ladder ended first"
                                                     : "at least: the client was the bottleneck");
  }
  if (!best.holds()) parts.emplace_back("too few requests to confirm the limits");
  if (ladder.plan.requirements.latencies.empty()) parts.emplace_back("no latency limit was set");
  return join(parts, "; ");
}

}  // namespace

void add_load_figures(const Ladder& ladder, PlatformResult& result) {
  const Rung* best = ladder.shared ? nullptr : best_rung(ladder.rungs);
  if (best != nullptr && best->measure.requests_per_s) {
    const LoadMeasure& capacity = best->measure;
    const std::string caveat = capacity_caveat(ladder, *best);
    result.ladder.at(best->step).relied_on = true;
    result.capacity_step = best->step;
    result.figures.push_back({requests_at_slo, *capacity.requests_per_s, Basis::measured, caveat});
    if (capacity.output_tokens_per_s)
      result.figures.push_back(
          {tokens_at_slo, *capacity.output_tokens_per_s, Basis::measured, caveat});
    result.figures.push_back({concurrency_at_slo, static_cast<double>(capacity.streams)});
    add_median(result, ttft_at_slo, capacity.ttft);
    add_median(result, tpot_at_slo, capacity.tpot);
    add_cost_figures(ladder.plan, ladder.platform, capacity, caveat, result);
  }
  if (ladder.rungs.empty()) return;
  const Rung& lowest = ladder.rungs.front();
  if (lowest.measure.streams != 1 || lowest.client_bound) return;
  add_median(result, ttft_alone, lowest.measure.ttft);
  add_median(result, tpot_alone, lowest.measure.tpot);
}

}  // namespace shakedown
