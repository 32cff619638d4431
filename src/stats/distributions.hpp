// The few distribution functions in use, so that Boost.Math is compiled once.
#pragma once

namespace shakedown {

// The value that Student's t exceeds with probability `alpha`, and the reverse.
double t_critical(double degrees, double alpha);
double t_tail(double degrees, double t);

// The value that a gamma with this mean and variance exceeds with probability `alpha`.
double gamma_critical(double mean, double variance, double alpha);
// The chance that such a gamma is at most `value`.
double gamma_below(double mean, double variance, double value);

// The chance of at least `hits` in `trials`.
double binomial_tail(int hits, int trials, double chance);

// Exact one-sided bounds on a share (Clopper and Pearson).
double share_lower_bound(int hits, int trials, double alpha);
double share_upper_bound(int hits, int trials, double alpha);

}  // namespace shakedown
