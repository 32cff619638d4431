#include "io/own_pauses.hpp"

#include <utility>

#include "io/clock.hpp"

namespace shakedown {

OwnPauses::OwnPauses(Duration shortest)
    : shortest_(shortest), last_beat_(now()), beater_([this](const std::stop_token& stop) {
        for (; !stop.stop_requested(); beat()) std::this_thread::sleep_for(20ms);
      }) {}

void OwnPauses::beat() {
  const std::scoped_lock lock(mutex_);
  const Instant before = std::exchange(last_beat_, now());
  if (last_beat_ - before >= shortest_) sum_ += last_beat_ - before;
}

Duration OwnPauses::total() {
  beat();
  const std::scoped_lock lock(mutex_);
  return sum_;
}

}  // namespace shakedown
