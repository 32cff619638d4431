// Notices when shakedown itself did not run: it was stopped, or its machine was.
#pragma once

#include <mutex>
#include <thread>

#include "base/time.hpp"

namespace shakedown {

class OwnPauses {
 public:
  // Shorter ones are not counted.
  explicit OwnPauses(Duration shortest);

  // It includes one from which the process has only just woken.
  Duration total();

 private:
  void beat();

  Duration shortest_;
  std::mutex mutex_;
  Instant last_beat_;
  Duration sum_{};
  std::jthread beater_;
};

}  // namespace shakedown
