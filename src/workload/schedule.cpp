#include "workload/schedule.hpp"

#include "base/random.hpp"

namespace shakedown {
namespace {

// With a mean of 1, by the method of Marsaglia and Tsang.
double gamma_gap(Random& random, double shape) {
  const double boost = shape < 1 ? std::pow(random.uniform(), 1 / shape) : 1;
  const double d = (shape < 1 ? shape + 1 : shape) - (1.0 / 3);
  while (true) {
    const double x = random.normal();
    const double v = std::pow(1 + (x / std::sqrt(9 * d)), 3);
    if (v > 0 && std::log(random.uniform()) < (x * x / 2) + d - (d * v) + (d * std::log(v)))
      return boost * d * v / shape;
  }
}

double unit_gap(const Shape& shape, Random& random) {
  if (shape.arrivals == Arrivals::constant) return 1;
  return shape.arrivals == Arrivals::gamma ? gamma_gap(random, shape.burstiness)
                                           : random.exponential(1);
}

}  // namespace

Schedule seeded_schedule(const Shape& shape, const Traffic& traffic, double mean_turns,
                         std::uint64_t seed) {
  if (shape.arrivals == Arrivals::trace) {
    return [&traffic, speed = shape.speed, number = std::int64_t{0}]() mutable {
      return from_seconds(to_seconds(traffic.session(number++).at.value_or(0s)) / speed);
    };
  }
  return [shape, mean_turns, random = Random(seed), time = 0.0]() mutable {
    const Duration due = from_seconds(time * mean_turns / shape.rate);
    time += unit_gap(shape, random);
    return due;
  };
}

}  // namespace shakedown
