#include "io/signals.hpp"

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace shakedown {
namespace {

std::atomic<bool> signal_arrived{false};

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signal_arrived = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, SIGHUP stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

bool interrupted() { return signal_arrived; }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace shakedown
