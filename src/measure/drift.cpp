#include "measure/drift.hpp"

#include <algorithm>
#include <cmath>

#include "measure/margin.hpp"

namespace shakedown {
namespace {

constexpr double tokens_per_open_position = 2.5;

std::span<const Position> positions_of(const Answer& answer) {
  return answer.score ? std::span<const Position>(answer.score->positions)
                      : std::span<const Position>();
}

std::optional<double> divergence_at(const Position& position) {
  double sum = 0;
  double reference_rest = 1;
  double own_rest = 1;
  int shared = 0;
  for (const Token& token : position.top) {
    // Lists are keyed by text, and partial characters all look the same.
    const auto once = [&](const std::vector<Token>& top) {
      return std::ranges::count(top, token.text, &Token::text) == 1;
    };
    if (token.text.empty() || !token.logprob || !once(position.own_top) || !once(position.top))
      continue;
    const double own =
        std::ranges::find(position.own_top, token.text, &Token::text)->logprob.value_or(0);
    sum += std::exp(*token.logprob) * (*token.logprob - own);
    reference_rest -= std::exp(*token.logprob);
    own_rest -= std::exp(own);
    ++shared;
  }
  if (shared == 0 || position.own_top.size() < 2 || position.top.size() < 2) return std::nullopt;
  // Logprobs are printed with few digits, so a tiny remainder is only rounding.
  constexpr double least_rest = 1e-3;
  if (reference_rest > least_rest)
    sum += reference_rest * std::log(reference_rest / std::max(own_rest, least_rest));
  // Probabilities that add up to more than 1 are wrong, though they lower the sum.
  return std::min(std::abs(sum), margin_clip);
}

}  // namespace

Drift drift_of(const Answers& answers, const Window& window) {
  std::vector<Cluster> low;
  std::vector<Cluster> high;
  int tokens = 0;
  int open = 0;
  for (const Answer* answer : answers) {
    Margin sum;
    int count = 0;
    int index = -1;
    for (const Position& position : positions_of(*answer)) {
      if (++index < window.from || index >= window.to ||
          window.part.value_or(position.part) != position.part)
        continue;
      const auto margin = margin_at(position);
      if (!margin) continue;
      sum.low += std::min(margin->low, margin_clip);
      sum.high += std::min(margin->high, margin_clip);
      open += is_open(position) || margin->high > 0 ? 1 : 0;
      ++count;
    }
    if (count == 0) continue;
    tokens += count;
    low.push_back({sum.low, static_cast<double>(count)});
    high.push_back({sum.high, static_cast<double>(count)});
  }
  const double scale = std::min(1.0, tokens_per_open_position * open / std::max(tokens, 1));
  for (auto* clusters : {&low, &high}) {
    for (Cluster& cluster : *clusters) cluster.size *= scale;
  }
  return {ratio_of(low), ratio_of(high), tokens};
}

double summed_margin(const Answer& answer) {
  double sum = 0;
  for (const Position& position : positions_of(answer))
    sum += std::min(margin_at(position).value_or(Margin{}).low, margin_clip);
  return sum;
}

std::vector<int> worst_of(const Answers& answers, std::size_t most) {
  std::vector<std::pair<double, int>> ranked;
  for (const Answer* answer : answers) {
    if (const double sum = summed_margin(*answer); sum > 0)
      ranked.emplace_back(-sum, answer->number);
  }
  std::ranges::sort(ranked);
  std::vector<int> numbers;
  for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i)
    numbers.push_back(ranked[i].second);
  return numbers;
}

bool is_wild(const Answer& answer) {
  int unlisted = 0;
  for (const Position& position : positions_of(answer)) {
    const Margin margin = margin_at(position).value_or(Margin{});
    if (margin.low >= wild_margin) return true;
    if (!position.token.logprob && margin.high >= margin_clip && position.top.size() >= 5)
      ++unlisted;
  }
  return unlisted >= 4;
}

Ratio divergence_of(const Answers& answers) {
  std::vector<Cluster> clusters;
  for (const Answer* answer : answers) {
    Cluster cluster;
    for (const Position& position : positions_of(*answer)) {
      const auto divergence = divergence_at(position);
      cluster.sum += divergence.value_or(0);
      cluster.size += divergence ? 1 : 0;
    }
    if (cluster.size > 0) clusters.push_back(cluster);
  }
  return ratio_of(clusters);
}

Ratio unscored_of(const Answers& answers, Part part) {
  std::vector<Cluster> clusters;
  for (const Answer* answer : answers) {
    if (!answer->score) continue;
    const double bytes = answer->score->bytes.at(static_cast<std::size_t>(part));
    double scored = 0;
    for (const Position& position : answer->score->positions) {
      if (position.part == part && !position.is_end && !position.top.empty())
        scored += static_cast<double>(position.token.text.size());
    }
    if (bytes > 0) clusters.push_back({std::max(0.0, bytes - scored), bytes});
  }
  return ratio_of(clusters);
}

}  // namespace shakedown
