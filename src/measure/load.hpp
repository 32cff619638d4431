// What one load step showed. docs/performance.md gives the definitions.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "evidence/evidence.hpp"

namespace shakedown {

// In seconds. Failed requests count as infinitely slow, so a percentile may be infinite.
struct Percentiles {
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
};

struct LoadMeasure {
  int streams = 1;
  bool confirms = false;
  int requests = 0;
  int failed = 0;
  std::optional<Percentiles> ttft;
  std::optional<Percentiles> tpot;
  std::optional<double> requests_per_s;
  std::optional<double> output_tokens_per_s;  // Absent if the server doesn't count tokens.
  std::optional<double> mean_prompt_tokens;
  std::optional<double> mean_output_tokens;
  double client_cpu = 0;
  int shed = 0;  // Of the failed: those that the server turned away as busy.
  std::optional<double> median_request_s;
  bool relied_on = false;  // The capacity comes from this step.
};

LoadMeasure measure_load(const LoadStep& step);

// In seconds, ascending, with an infinity for each failure. Empty if the server's replies can't
// show this latency: it doesn't stream, or for TPOT doesn't count tokens.
std::vector<double> latencies(const LoadStep& step, Latency latency);

// From the first request's start to the last one's end.
double seconds_of(const LoadStep& step);

// Output tokens per second where the server counts them, since that varies less with the rows
// drawn; else requests per second. Only for comparing steps of one server.
double work_rate(const LoadMeasure& measure);

// The step without its failures on these rows, and without those of shakedown's own host.
LoadStep without_excused(LoadStep step, const std::set<int>& rows);

}  // namespace shakedown
