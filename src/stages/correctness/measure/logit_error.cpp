#include "stages/correctness/measure/logit_error.hpp"

namespace shakedown::correctness {
namespace {

constexpr std::size_t compared_tokens = 5;
// For lists that have hardly a token in common.
constexpr double largest_error = 2;
constexpr int fewest_positions = 6;

}  // namespace

std::optional<double> logit_error(std::span<const Token> one, std::span<const Token> other) {
  if (one.size() < 2 || other.size() < 2) return std::nullopt;
  std::vector<Cluster> differences;
  for (const Token& token : one.first(std::min(compared_tokens, one.size()))) {
    // Partial characters and control tokens all look the same.
    if (std::ranges::count(other, token.text, &Token::text) != 1 ||
        std::ranges::count(one, token.text, &Token::text) != 1)
      continue;
    const Token& same = *std::ranges::find(other, token.text, &Token::text);
    if (token.logprob && same.logprob) differences.push_back({*token.logprob - *same.logprob, 1});
  }
  if (differences.size() < 2) return largest_error;
  const RatioEstimate mean = ratio_of(differences);
  return std::min(largest_error, std::sqrt(mean.variance / mean.size));
}

std::optional<double> mean_logit_error(const Answers& answers, const PositionFilter& filter) {
  Cluster all;
  for (const Answer* answer : answers) {
    if (!answer->score) continue;
    const std::vector<Position>& positions = answer->score->positions;
    for (int i = filter.from; i < filter.to && i < std::ssize(positions); ++i) {
      if (const auto error = logit_error(positions[i].top, positions[i].own_top))
        all = {all.sum + *error, all.size + 1};
    }
  }
  return all.size < fewest_positions ? std::nullopt : std::optional(all.sum / all.size);
}

}  // namespace shakedown::correctness
