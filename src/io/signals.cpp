#include "io/signals.hpp"

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace shakedown {
namespace {

std::atomic<int> signals_arrived{0};

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { ++signals_arrived; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, SIGHUP stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // The write then fails, as on a full disk. Unlike SIG_IGN, a handler doesn't pass to children.
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGXFSZ, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

bool interrupted() { return signals_arrived > 0; }

int signals_caught() { return signals_arrived; }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace shakedown
