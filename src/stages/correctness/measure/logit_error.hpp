// How far one platform's logits lie from another's at the same place in a text. Unlike drift and
// KL, this does not depend on how close the choice was, so unlike places can be compared.
#pragma once

#include "measure/drift.hpp"

namespace shakedown::correctness {

// The standard deviation of the differences between two top lists, in nats. Nothing if either
// platform gave no list.
std::optional<double> logit_error(std::span<const Token> one, std::span<const Token> other);

// Its mean over some positions of each answer. Nothing if too few have both lists.
std::optional<double> mean_logit_error(const Answers& answers, const PositionFilter& filter);

}  // namespace shakedown::correctness
