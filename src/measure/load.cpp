#include "measure/load.hpp"

#include <algorithm>
#include <limits>

#include "measure/load_rate.hpp"
#include "stats/quantile.hpp"

namespace shakedown {
namespace {

// Chunks closer together than this were held back and released at once: no model is that fast.
constexpr Duration least_chunk_gap = 20us;

bool is_chunked(const Timing& timing) { return timing.chunks >= 2; }

bool is_paced(const Timing& timing) {
  // Where even the whole request took under a millisecond a chunk, there was nothing to hide.
  const bool instant = timing.last - timing.sent < 1ms * timing.chunks;
  return is_chunked(timing) &&
         (instant || timing.last - timing.first >= least_chunk_gap * (timing.chunks - 1));
}

// A reply of a token and an end mark comes in one chunk from any server, so it has no vote.
bool most_long_replies(const LoadStep& step, bool (*are)(const Timing&)) {
  int lead = 0;
  for (const Timing& timing : step.timings) {
    if (timing.outcome.ok() && timing.usage.output_tokens.value_or(3) > 2)
      lead += are(timing) ? 1 : -1;
  }
  return lead >= 0;
}

std::optional<double> latency_of(const Timing& timing, Latency latency) {
  if (latency == Latency::ttft) return to_seconds(timing.first - timing.sent);
  if (!is_chunked(timing) || !timing.usage.output_tokens) return std::nullopt;
  // The first chunk's tokens were made before the clock started. Servers don't say how many.
  const double later = *timing.usage.output_tokens * (timing.chunks - 1.0) / timing.chunks;
  return to_seconds(timing.last - timing.first) / later;
}

std::optional<Percentiles> percentiles_of(const std::vector<double>& sorted) {
  if (sorted.empty()) return std::nullopt;
  const auto at = [&](double share) { return quantile(sorted, share).value_or(0); };
  return Percentiles{at(0.5), at(0.9), at(0.99)};
}

std::optional<double> mean_usage(const LoadStep& step, std::optional<int> Usage::* field) {
  double sum = 0;
  int count = 0;
  for (const Timing& timing : step.timings) {
    const std::optional<int>& tokens = timing.usage.*field;
    if (!timing.outcome.ok() || !tokens) continue;
    sum += *tokens;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

std::optional<double> median_request(const LoadStep& step) {
  std::vector<double> seconds;
  for (const Timing* timing : after_ramp(step)) {
    if (timing->outcome.ok()) seconds.push_back(to_seconds(timing->ended - timing->sent));
  }
  std::ranges::sort(seconds);
  return quantile(seconds, 0.5);
}

}  // namespace

std::vector<double> latencies(const LoadStep& step, Latency latency) {
  if (!most_long_replies(step, latency == Latency::ttft ? is_chunked : is_paced)) return {};
  std::vector<double> values;
  bool served = false;
  for (const Timing* timing : after_ramp(step)) {
    if (!timing->outcome.ok()) continue;
    served = true;
    if (const auto value = latency_of(*timing, latency)) values.push_back(*value);
  }
  if (served && values.empty()) return {};
  std::ranges::sort(values);
  for (const Timing& timing : step.timings) {
    if (!timing.outcome.ok()) values.push_back(std::numeric_limits<double>::infinity());
  }
  return values;
}

LoadMeasure measure_load(const LoadStep& step) {
  LoadMeasure measure{.streams = step.streams,
                      .confirms = step.confirms,
                      .requests = static_cast<int>(step.timings.size()),
                      .mean_prompt_tokens = mean_usage(step, &Usage::prompt_tokens),
                      .mean_output_tokens = mean_usage(step, &Usage::output_tokens),
                      .client_cpu = step.client.cpu,
                      .median_request_s = median_request(step)};
  for (const Timing& timing : step.timings) {
    measure.failed += timing.outcome.ok() ? 0 : 1;
    measure.shed += timing.outcome.shed() ? 1 : 0;
  }
  if (measure.failed == measure.requests) return measure;
  measure.ttft = percentiles_of(latencies(step, Latency::ttft));
  measure.tpot = percentiles_of(latencies(step, Latency::tpot));
  if (const auto rate = steady_rate(step)) {
    measure.requests_per_s = rate->requests;
    measure.output_tokens_per_s = rate->output_tokens;
  }
  return measure;
}

double seconds_of(const LoadStep& step) {
  if (step.timings.empty()) return 0;
  return to_seconds(std::ranges::max_element(step.timings, {}, &Timing::ended)->ended -
                    std::ranges::min_element(step.timings, {}, &Timing::sent)->sent);
}

double work_rate(const LoadMeasure& measure) {
  return measure.output_tokens_per_s.value_or(measure.requests_per_s.value_or(0));
}

LoadStep without_excused(LoadStep step, const std::set<int>& rows) {
  std::erase_if(step.timings, [&](const Timing& timing) {
    return timing.outcome.ending == Ending::client_fault ||
           (!timing.outcome.ok() && rows.contains(timing.row));
  });
  return step;
}

}  // namespace shakedown
