#pragma once

#include <sys/epoll.h>
#include <span>
#include <vector>

#include "base/time.hpp"
#include "io/descriptor.hpp"

namespace shakedown {

// Level-triggered epoll, with a timer finer than epoll_wait's milliseconds.
class Poller {
 public:
  Poller();

  // Events carry the descriptor in `data.fd`. Closing it ends the watch.
  void watch(int descriptor, bool writable);
  // Returns at `until`, at the first events, or at a signal.
  std::span<const epoll_event> wait(Instant until);

 private:
  Descriptor epoll_;
  Descriptor timer_;
  Instant armed_for_;
  std::vector<epoll_event> events_;
};

// Lifts the soft limit on open files to the hard one.
void raise_file_limit();

}  // namespace shakedown
