#include "sizing/term_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace shakedown {
namespace {

constexpr double shared_spread = 3;
constexpr double tail_freedom = 4;  // Of Student's t.
constexpr int most_fit_rounds = 60;
// Until the weights are about right, every point looks like an outlier.
constexpr int trusting_rounds = 6;
constexpr std::size_t most_folds = 12;
constexpr double normal_band = 1.2816;  // Holds `band_coverage` of a normal distribution.

double dot_product(const std::vector<double>& first, const std::vector<double>& second,
                   std::size_t count) {
  return std::inner_product(first.data(), first.data() + count, second.data(), 0.0);
}

}  // namespace

// Gauss-Newton steps, each of which solves the linearized problem exactly.
TermFit::TermFit(TermModel model, std::vector<TermPoint> points)
    : model_(std::move(model)), points_(std::move(points)), shifts_(model_.priors.size()) {
  Vector trust(points_.size(), 1.0);
  const auto error_at = [&](std::size_t i) { return pulls_[i] * model_.noise / trust[i]; };
  solve(trust);
  for (int round = 0; round < most_fit_rounds; ++round) {
    double change = move_weights();
    for (std::size_t i = 0; round >= trusting_rounds && i < trust.size(); ++i) {
      const double next = (tail_freedom + 1) / (tail_freedom + std::pow(error_at(i), 2));
      change = std::max(change, std::abs(next - trust[i]) / 10);
      trust[i] = next;
    }
    solve(trust);
    if (round > trusting_rounds && change < 1e-3) break;
  }
  Vector residuals(points_.size());
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const double squared = std::pow(error_at(i), 2);
    residuals[i] = std::log(points_[i].seconds / by_terms(points_[i]).seconds) +
                   dot_product(shares_[i], shifts_, shifts_.size());
    // The prior's part is what the quadratic form holds beyond the noise.
    misfit_ += (pulls_[i] * residuals[i] - squared * trust[i]) / 2 +
               (tail_freedom + 1) / 2 * std::log1p(squared / tail_freedom);
  }
}

double TermFit::weight(std::size_t term) const {
  return model_.priors.at(term).typical * std::exp(shifts_.at(term));
}

TermFit::Estimate TermFit::by_terms(const TermPoint& point) const {
  Estimate estimate{.shares = point.terms};
  for (std::size_t k = 0; k < shifts_.size(); ++k)
    estimate.seconds += estimate.shares[k] *= weight(k);
  for (double& share : estimate.shares) share /= estimate.seconds;
  return estimate;
}

double TermFit::prior_covariance(const Vector& shares, const Vector& others) const {
  double own = 0;
  double shared = 0;
  double others_shared = 0;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const TermPrior& prior = model_.priors[k];
    own += shares[k] * others[k] * prior.spread * prior.spread;
    if (!prior.shared) continue;
    shared += shares[k];
    others_shared += others[k];
  }
  return own + shared * others_shared * shared_spread * shared_spread;
}

double TermFit::nearness(const TermPoint& point, const TermPoint& other) const {
  double squared = 0;
  for (std::size_t k = 0; k < point.place.size(); ++k)
    squared += (point.place[k] - other.place[k]) * (point.place[k] - other.place[k]);
  return model_.local * model_.local * std::exp(-squared / 2);
}

TermFit::Vector TermFit::factor_solve(Vector right) const {
  for (std::size_t i = 0; i < right.size(); ++i)
    right[i] = (right[i] - dot_product(factor_[i], right, i)) / factor_[i][i];
  return right;
}

void TermFit::solve(const Vector& trust) {
  const std::size_t count = points_.size();
  Vector residuals(count);
  shares_.resize(count);
  factor_.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    Estimate estimate = by_terms(points_[i]);
    shares_[i] = std::move(estimate.shares);
    residuals[i] = std::log(points_[i].seconds / estimate.seconds) +
                   dot_product(shares_[i], shifts_, shifts_.size());
    factor_[i].resize(i + 1);
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = prior_covariance(shares_[i], shares_[j]) +
                          nearness(points_[i], points_[j]) - dot_product(factor_[i], factor_[j], j);
      factor_[i][j] =
          j < i ? rest / factor_[j][j] : std::sqrt(rest + model_.noise * model_.noise / trust[i]);
    }
  }
  pulls_ = factor_solve(std::move(residuals));
  for (std::size_t i = count; i-- > 0;) {
    pulls_[i] /= factor_[i][i];
    for (std::size_t j = 0; j < i; ++j) pulls_[j] -= factor_[i][j] * pulls_[i];
  }
}

// Returns how far the furthest had to go.
double TermFit::move_weights() {
  Vector steps(shifts_.size());
  double furthest = 0;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    Vector alone(steps.size());
    alone[k] = 1;
    steps[k] = -shifts_[k];
    for (std::size_t i = 0; i < points_.size(); ++i)
      steps[k] += prior_covariance(alone, shares_[i]) * pulls_[i];
    furthest = std::max(furthest, std::abs(steps[k]));
  }
  const double damping = 0.6 / std::max(1.0, furthest / 4);
  for (std::size_t k = 0; k < steps.size(); ++k) shifts_[k] += damping * steps[k];
  return furthest;
}

TermFit::Estimate TermFit::at(const TermPoint& point) const {
  Estimate estimate = by_terms(point);
  Vector covariances(points_.size());
  double correction = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const double near = nearness(point, points_[i]);
    covariances[i] = prior_covariance(estimate.shares, shares_[i]) + near;
    correction += near * pulls_[i];
  }
  const Vector explained = factor_solve(std::move(covariances));
  const double open = prior_covariance(estimate.shares, estimate.shares) + nearness(point, point) -
                      dot_product(explained, explained, explained.size());
  estimate.seconds *= std::exp(correction);
  estimate.spread = std::sqrt(std::max(0.0, open) + model_.noise * model_.noise);
  return estimate;
}

LeftOut leave_points_out(const TermModel& model, const std::vector<TermPoint>& points) {
  if (points.size() < 2) return {};
  const std::size_t folds = std::min(points.size(), most_folds);
  LeftOut left_out;
  std::vector<double> surprises;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<TermPoint> kept;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (i % folds != fold) kept.push_back(points[i]);
    }
    const TermFit fit(model, std::move(kept));
    for (std::size_t i = fold; i < points.size(); i += folds) {
      const TermFit::Estimate estimate = fit.at(points[i]);
      const double ratio = estimate.seconds / points[i].seconds;
      left_out.errors.push_back(std::abs(ratio - 1));
      surprises.push_back(std::abs(std::log(ratio)) / estimate.spread);
    }
  }
  std::ranges::sort(left_out.errors);
  std::ranges::sort(surprises);
  // A new point's surprise is as likely to take any rank among these. Under four of them, no rank
  // is high enough, and the priors' own band is the least that is given.
  const auto rank = static_cast<std::size_t>(
      std::ceil(band_coverage * static_cast<double>(surprises.size() + 1) - 1e-9));
  left_out.spreads =
      rank <= surprises.size() ? surprises[rank - 1] : std::max(surprises.back(), normal_band);
  return left_out;
}

Interval with_band(const TermFit::Estimate& estimate, const LeftOut& left_out) {
  const double spreads = left_out.spreads.value_or(std::numeric_limits<double>::quiet_NaN());
  const double factor = std::exp(spreads * estimate.spread);
  return {estimate.seconds, estimate.seconds / factor, estimate.seconds * factor};
}

}  // namespace shakedown
