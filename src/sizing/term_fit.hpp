// Fits a time as a sum of physical terms, each times a positive weight, to very few points.
//
// There are more weights than points, so each has a log-normal prior, and the points move only
// those that they say something about. One more factor, which has next to no prior, is shared by
// the weights that scale with the device's speed. Errors count as ratios, with heavy tails, so that
// one bad run doesn't bend the rest. What the terms can't explain is smoothed between neighboring
// points (a Gaussian process), and fades to nothing far from them.
#pragma once

#include <optional>
#include <vector>

#include "stats/interval.hpp"

namespace shakedown {

struct TermPrior {
  double typical = 1;
  double spread = 1;  // Of its logarithm.
  bool shared = true;
};

struct TermModel {
  std::vector<TermPrior> priors;
  double noise = 0.03;  // Between two runs of the same thing.
  double local = 0.06;  // The usual size of what the terms miss.
};

struct TermPoint {
  std::vector<double> terms;
  std::vector<double> place;  // Points that are 1 apart are still neighbors.
  double seconds = 0;         // Where it was measured.
};

class TermFit {
 public:
  struct Estimate {
    double seconds = 0;
    double spread = 0;           // Of its logarithm, by the priors and the points.
    std::vector<double> shares;  // Of each term.
  };

  // Takes one point at least.
  TermFit(TermModel model, std::vector<TermPoint> points);

  [[nodiscard]] Estimate at(const TermPoint& point) const;
  [[nodiscard]] double weight(std::size_t term) const;
  // Lower is likelier, among fits to the same measurements.
  [[nodiscard]] double misfit() const { return misfit_; }

 private:
  using Vector = std::vector<double>;

  [[nodiscard]] Estimate by_terms(const TermPoint& point) const;
  [[nodiscard]] double prior_covariance(const Vector& shares, const Vector& others) const;
  [[nodiscard]] double nearness(const TermPoint& point, const TermPoint& other) const;
  [[nodiscard]] Vector factor_solve(Vector right) const;
  void solve(const Vector& trust);
  double move_weights();

  TermModel model_;
  std::vector<TermPoint> points_;
  Vector shifts_;               // Of each weight's logarithm from its prior.
  std::vector<Vector> shares_;  // By point.
  std::vector<Vector> factor_;  // Cholesky's, of the points' covariance.
  Vector pulls_;                // The points' residuals, times its inverse.
  double misfit_ = 0;
};

// How a fit did on points that were left out of it.
struct LeftOut {
  std::vector<double> errors;     // Relative, ascending. Empty for a single point.
  std::optional<double> spreads;  // How many of an estimate's make the band.
};

constexpr double band_coverage = 0.8;

LeftOut leave_points_out(const TermModel& model, const std::vector<TermPoint>& points);

// Its ends are not numbers where nothing could be left out.
Interval with_band(const TermFit::Estimate& estimate, const LeftOut& left_out);

}  // namespace shakedown
