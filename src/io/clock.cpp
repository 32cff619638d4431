#include "io/clock.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

#include "io/signals.hpp"

namespace shakedown {

Instant now() {
  using std::chrono::steady_clock;
  static const Instant origin =
      std::chrono::system_clock::now() - steady_clock::now().time_since_epoch();
  return origin + steady_clock::now().time_since_epoch();
}

Instant from_wall_clock(Instant stamp) {
  const Duration age = std::chrono::system_clock::now() - stamp;
  return now() - std::max(age, Duration::zero());
}

Duration thread_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

void pause_for(Duration span) {
  for (const Instant end = now() + span; now() < end;) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min<Duration>(end - now(), 50ms));
  }
}

}  // namespace shakedown
