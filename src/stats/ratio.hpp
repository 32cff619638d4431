// A rate per token, estimated from whole prompts. Tokens of one answer rise and fall together, so
// treating them as independent would give intervals that are far too narrow.
#pragma once

#include <span>

namespace shakedown {

struct Cluster {
  double sum = 0;
  double size = 0;
};

struct Ratio {
  int clusters = 0;
  double sum = 0;
  double size = 0;
  double variance = 0;  // Of `sum`, with the clusters' sizes allowed for.

  [[nodiscard]] double value() const { return size > 0 ? sum / size : 0; }
};

Ratio ratio_of(std::span<const Cluster> clusters);

// By Student's t. Data that are mostly zero with a long right tail make this bound cautious.
double lower_bound(const Ratio& ratio, double alpha);
// The chance of a ratio this far above `limit` if the truth were `limit`.
double chance_above(const Ratio& ratio, double limit);

// A t bound collapses when a sample happens to hold only zeros. This one assumes one more event
// of size `unseen` than was observed, as gamma intervals for weighted Poisson counts do. It holds
// its level only if `unseen` is near the largest event: their mean size is too little.
double upper_bound(const Ratio& ratio, double unseen, double alpha);

}  // namespace shakedown
