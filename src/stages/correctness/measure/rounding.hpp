// How much a platform's arithmetic disturbs every token, as coarser weights do. Drift is the wrong
// tool for so small a figure: its bound must allow for rare large margins, which takes five times
// the tokens. Rounding gives only small margins, and shows in every logprob.
#pragma once

#include "measure/drift.hpp"
#include "stats/interval.hpp"

namespace shakedown::correctness {

struct Rounding {
  Interval margins;                    // Drift, with each margin clipped at 1 nat.
  std::optional<Interval> divergence;  // KL, where both sides gave logprobs.
  double flip_share = 0;               // How often it picks another token than the reference.
  int prompts = 0;
  int tokens = 0;

  [[nodiscard]] double level() const {
    return std::max(margins.value, divergence.value_or(Interval{}).value);
  }
};

// The intervals miss the truth with the chance `alpha` on each side.
Rounding rounding_of(const Answers& answers, double alpha);

// The chance of a KL this far above `limit`, if the truth were `limit`. It tests the logarithms of
// the prompts' figures, which are far steadier than the figures and can only understate their mean.
double chance_of_divergence(const Answers& answers, double limit);

}  // namespace shakedown::correctness
