#include "sim/condition.hpp"

#include <algorithm>

#include "io/progress.hpp"

namespace shakedown::sim {

void Condition::strike(const Fault& fault, const Situation& now) {
  crashed_ = crashed_ || fault.effect == Effect::crash;
  poisoned_ = poisoned_ || fault.effect == Effect::poison;
  symptoms.show(fault, now.server.uptime);
}

void Condition::meet_request(const Situation& now) {
  for (const Fault& fault : settings_.faults) {
    if (fault.holds(now)) strike(fault, now);
  }
}

void Condition::meet_time(const Situation& now) {
  for (const Fault& fault : settings_.faults) {
    // A plain crash or poison waits for a request, or the server could never be reached.
    const bool lasting = fault.effect == Effect::crash || fault.effect == Effect::poison;
    if (lasting && !fault.watches_server()) continue;
    if (fault.holds_for_all(now)) strike(fault, now);
  }
}

void Condition::lose_worker(const Situation& now) {
  if (waits_for_worker_ || active(settings_.faults, Effect::worker_hang, now)) {
    waits_for_worker_ = true;
    return;
  }
  say("A worker process died unexpectedly.");
  crashed_ = true;
}

bool Condition::hangs(const Situation& request) const {
  return crashed_ || waits_for_worker_ || active(settings_.faults, Effect::hang, request);
}

bool Condition::hang_can_pass() const {
  return std::ranges::any_of(settings_.faults, [](const Fault& fault) {
    return fault.effect == Effect::hang && (fault.has(When::file) || fault.has(When::until));
  });
}

bool Condition::works(const Situation& now) const {
  return !poisoned_ && !waits_for_worker_ &&
         std::ranges::none_of(settings_.faults, [&](const Fault& fault) {
           return fault.effect == Effect::hang && fault.holds_for_all(now);
         });
}

}  // namespace shakedown::sim
