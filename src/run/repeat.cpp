#include "run/repeat.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/clock.hpp"
#include "io/progress.hpp"
#include "io/usage_meter.hpp"
#include "plan/load_limits.hpp"
#include "run/comeback.hpp"

namespace shakedown {

namespace {

// A stall of the platform's own looks the same, so few are looked into, and one is excused.
constexpr int most_repeats_for_silence = 3;
// For a quota, and for shakedown's own pauses.
constexpr int most_tries = 4;

struct Diagnosis {
  std::optional<std::string> crash;
  std::optional<Interruption> disturbance;
  bool was_away = false;  // It could still not be reached when the attempt had ended.
};

bool has_had(const Journal& journal, const Server& server, Disturbance kind) {
  return std::ranges::count(journal.evidence.of(server.platform.name).interruptions, kind,
                            &Interruption::kind) > 0;
}

std::optional<DisturbanceSign> sign_in(Journal& journal, const Server& server,
                                       const PathSymptoms& seen, UnitKind kind, int attempt) {
  if (seen.suspected) return seen.suspected;
  if (seen.finder.lost()) return seen.finder.lost();
  if (kind < UnitKind::timed) return std::nullopt;
  if (auto closed = seen.finder.closed(kind == UnitKind::timed_alone)) return closed;
  auto silence = seen.finder.silence();
  if (!silence || attempt > 0) return silence;
  const bool may_repeat =
      !has_had(journal, server, Disturbance::silence) &&
      journal.repeats_for_silence[server.platform.name]++ < most_repeats_for_silence;
  return may_repeat ? silence : std::nullopt;
}

Disturbance kind_of(const Outcome& outcome) {
  if (outcome.shed()) return outcome.over_quota() ? Disturbance::quota : Disturbance::busy;
  if (outcome.denied()) return Disturbance::key_refused;
  return outcome.timed_out() ? Disturbance::silence : Disturbance::no_connection;
}

Diagnosis diagnose(Journal& journal, const Server& server, const PathSymptoms& seen, UnitKind kind,
                   int attempt) {
  if (seen.finder.denied()) require_valid_key(server, *seen.finder.denied());
  const bool is_remote = has_path(server);
  std::optional<DisturbanceSign> sign =
      is_remote ? sign_in(journal, server, seen, kind, attempt) : std::nullopt;
  if (!sign && !seen.finder.failure()) return {};

  const Comeback back = await_generation(server, is_remote ? outage_timeout(journal.plan()) : 0s);
  const std::string error = sign && !sign->error.empty()
                                ? sign->error
                                : describe(seen.finder.failure().value_or(back.first));
  if (!back.last.completed()) {
    halt_unless_platform_failed(server, back.last);
    return {.crash = error};
  }
  const bool waited = !back.first.completed();
  const bool path_may_explain =
      back.first.lost() || back.first.shed() || back.first.timed_out() || back.first.denied();
  if (is_remote && path_may_explain && !sign)
    sign = {kind_of(back.first), now() - back.took, {}, describe(back.first)};
  if (!sign) return {};

  // One replica's metrics say nothing of the others.
  const Continuity continuity = server.platform.deployment.replicas > 1
                                    ? Continuity::unknown
                                    : continuity_between(seen.engine, read_engine_state(server));
  if (continuity == Continuity::restarted &&
      role_of(journal.plan(), server.platform) == Role::candidate)
    return {.crash = error + "; its metrics show that it started anew"};
  return {.disturbance = Interruption{.kind = sign->kind,
                                      .began = sign->began,
                                      .lasted = (waited ? now() : sign->ended) - sign->began,
                                      .error = sign->error,
                                      .stayed_up = continuity == Continuity::stayed_up},
          .was_away = back.first.lost()};
}

// The rate at which it served this attempt, the wait for the quota included, is what it allows.
double pace_to_quota(const Server& server, const PathSymptoms& seen) {
  UsageMeter& meter = *server.endpoint.meter;
  const double allowed = std::max(1, seen.finder.served()) / to_seconds(now() - seen.engine.at);
  meter.cap_rate(std::min(0.8 * allowed, 0.7 * meter.rate_cap().value_or(2 * allowed)));
  return meter.rate_cap().value_or(allowed);
}

}  // namespace

Settlement run_unit(Journal& journal, const Server& server, const std::string& key,
                    const std::function<void(const Work&)>& attempt, UnitKind kind) {
  const Platform& platform = server.platform;
  std::vector<Interruption> set_aside;
  int repeats_allowed = 1;
  for (int tries = 0;; ++tries) {
    const bool repeatable = std::ssize(set_aside) < repeats_allowed;
    const Duration paused_before = journal.pauses.total();
    const Work work(journal, server, key, tries, repeatable && has_path(server));
    attempt(work);
    const Duration paused = journal.pauses.total() - paused_before;
    const PathSymptoms seen = work.with_symptoms([](const PathSymptoms& all) { return all; });
    Diagnosis found = diagnose(journal, server, seen, kind, tries);
    if (found.crash) return {work, found.crash};

    if (paused > 0s && tries < most_tries && (kind != UnitKind::untimed || seen.finder.failure())) {
      found.disturbance = {.kind = Disturbance::own_pause,
                           .began = seen.engine.at,
                           .lasted = paused,
                           .stayed_up = true};
    }
    if (!found.disturbance) {
      for (const Interruption& each : set_aside) journal.note(platform, "interruption", each);
      return {work};
    }
    Interruption& event = *found.disturbance;
    event.unit = key;
    const bool is_quota = event.kind == Disturbance::quota && server.endpoint.meter;
    if (is_quota && has_had(journal, server, Disturbance::quota))
      event.paced_to = pace_to_quota(server, seen);
    if (event.kind == Disturbance::own_pause || (is_quota && tries < most_tries)) {
      journal.note(platform, "interruption", event);  // Neither can be the platform's fault.
    } else if (repeatable && !is_quota) {
      // A network that has just come back may well drop again, so that gets a third try.
      if (found.was_away) repeats_allowed = 2;
      set_aside.push_back(event);
    } else {
      return {work, found.was_away ? std::optional(fmt::format("{}, in each of {} tries",
                                                               event.error, set_aside.size() + 1))
                                   : std::nullopt};
    }
    say(fmt::format("{}: {}; repeating {}", platform.name, describe(event), key));
  }
}

}  // namespace shakedown
