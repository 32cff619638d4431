// What one load step showed.
#pragma once

#include <optional>

#include "evidence/evidence.hpp"

namespace shakedown {

// In seconds.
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
};

}  // namespace shakedown
