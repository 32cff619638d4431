#include "stats/quantile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "stats/distributions.hpp"

namespace shakedown {
namespace {

// The first rank in [1, count + 1] whose value lies below the true quantile with less than
// this chance.
int first_rank_below(int count, double share, double chance) {
  int low = 1;
  int high = count + 1;
  while (low < high) {
    const int middle = low + ((high - low) / 2);
    if (binomial_tail(middle, count, share) < chance) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

std::optional<double> quantile(std::span<const double> sorted, double share) {
  if (sorted.empty()) return std::nullopt;
  const double rank = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const double part = rank - static_cast<double>(below);
  if (part == 0 || std::isinf(sorted[below])) return sorted[below];
  return sorted[below] + (part * (sorted[below + 1] - sorted[below]));
}

std::optional<Interval> quantile_interval(std::span<const double> sorted, double share,
                                          double alpha) {
  const auto value = quantile(sorted, share);
  if (!value) return std::nullopt;
  const auto count = static_cast<int>(sorted.size());
  const int lower = first_rank_below(count, share, 1 - alpha) - 1;
  const int upper = first_rank_below(count, share, alpha);
  return Interval{*value, lower >= 1 ? sorted[lower - 1] : 0,
                  upper <= count ? sorted[upper - 1] : std::numeric_limits<double>::infinity()};
}

int samples_to_bound(double share, double alpha) {
  return static_cast<int>(std::ceil(std::log(alpha) / std::log(share)));
}

}  // namespace shakedown
