// Two estimates are taken, and the lower is used, because each can only be flattered. Work done
// inside the steady window is exact for long streams, but overcounts where short replies end in
// batches at the window's edge. Little's law is immune to that, but gains from the last requests,
// which run with less company.
#include "measure/load_rate.hpp"

#include <algorithm>

#include "measure/load.hpp"

namespace shakedown {
namespace {

struct Served {
  double requests = 0;
  double counted_requests = 0;
  double tokens = 0;

  void add(const Timing& timing, double share) {
    if (!timing.outcome.ok()) return;
    requests += share;
    if (!timing.usage.output_tokens) return;
    counted_requests += share;
    tokens += share * *timing.usage.output_tokens;
  }

  [[nodiscard]] std::optional<LoadRate> over(double seconds) const {
    if (requests <= 0 || seconds <= 0) return std::nullopt;
    LoadRate rate{.requests = requests / seconds};
    if (counted_requests > 0) rate.output_tokens = tokens / seconds;
    return rate;
  }
};

// The share of a reply that arrived in (begin, end].
double share_within(const Timing& timing, Instant begin, Instant end) {
  if (timing.last <= timing.first) return timing.ended > begin && timing.ended <= end ? 1 : 0;
  const Duration inside = std::min(timing.last, end) - std::max(timing.first, begin);
  return std::max(0.0, to_seconds(inside)) / to_seconds(timing.last - timing.first);
}

// From the first reply's end until the first stream falls idle.
std::optional<LoadRate> rate_in_window(const LoadStep& step) {
  const Instant last_sent = std::ranges::max_element(step.timings, {}, &Timing::sent)->sent;
  Instant begin = Instant::max();
  Instant end = Instant::max();
  for (const Timing& timing : step.timings) {
    if (timing.outcome.ok()) begin = std::min(begin, timing.ended);
    if (timing.ended > last_sent) end = std::min(end, timing.ended);
  }
  if (end == Instant::max() || to_seconds(end - begin) < seconds_of(step) / 5) return std::nullopt;
  Served served;
  for (const Timing& timing : step.timings) served.add(timing, share_within(timing, begin, end));
  return served.over(to_seconds(end - begin));
}

std::optional<LoadRate> rate_by_littles_law(const LoadStep& step) {
  Served served;
  double busy = 0;
  for (const Timing* timing : after_ramp(step)) {
    served.add(*timing, 1);
    busy += to_seconds(timing->ended - timing->sent);
  }
  return served.over(busy / step.streams);
}

std::optional<LoadRate> rate_overall(const LoadStep& step) {
  Served served;
  for (const Timing& timing : step.timings) served.add(timing, 1);
  return served.over(seconds_of(step));
}

}  // namespace

std::vector<const Timing*> after_ramp(const LoadStep& step) {
  std::vector<const Timing*> timings;
  timings.reserve(step.timings.size());
  for (const Timing& timing : step.timings) timings.push_back(&timing);
  std::ranges::sort(timings, {}, &Timing::sent);
  if (step.streams > 1 && std::ssize(timings) / 2 >= step.streams)
    timings.erase(timings.begin(), timings.begin() + step.streams);
  return timings;
}

std::optional<LoadRate> steady_rate(const LoadStep& step) {
  if (step.timings.empty()) return std::nullopt;
  const auto window = rate_in_window(step);
  const auto little = rate_by_littles_law(step);
  // With one stream, or too short a step, there is no steady part to tell from the rest.
  if (step.streams == 1 || !window || !little) return rate_overall(step);
  return window->requests < little->requests ? window : little;
}

}  // namespace shakedown
