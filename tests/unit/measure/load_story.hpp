// Load steps against an imagined server, worked out without a clock.
#pragma once

#include <algorithm>
#include <set>

#include "evidence/evidence.hpp"

namespace shakedown {

// It serves `slots` requests at a time and queues the rest, so it can do slots / 0.2 s.
struct QueueingServer {
  int slots = 4;
  Duration prefill = 100ms;
  Duration token = 10ms;
  int tokens = 11;

  [[nodiscard]] LoadStep step(int streams, int requests, bool confirms = false) const {
    LoadStep result{.streams = streams, .confirms = confirms};
    std::multiset<Instant> idle_streams;
    std::multiset<Instant> idle_slots;
    // Distinct instants, as a real client has.
    for (int stream = 0; stream < streams; ++stream) idle_streams.insert(Instant(stream * 1us));
    for (int slot = 0; slot < slots; ++slot) idle_slots.insert(Instant{});
    for (int row = 0; row < requests; ++row) {
      const Instant sent = idle_streams.extract(idle_streams.begin()).value();
      const Instant first =
          std::max(sent, idle_slots.extract(idle_slots.begin()).value()) + prefill;
      const Instant last = first + (token * (tokens - 1));
      idle_streams.insert(last + 1ns);
      idle_slots.insert(last);
      result.timings.push_back({.row = row,
                                .chunks = tokens,
                                .sent = sent,
                                .first = first,
                                .last = last,
                                .ended = last,
                                .usage = {.prompt_tokens = 20, .output_tokens = tokens}});
    }
    return result;
  }
};

// Every `period`th request ends with this HTTP status.
inline LoadStep failing_every(int period, int status, LoadStep step) {
  for (Timing& timing : step.timings) {
    if (timing.row % period == period - 1) timing.outcome = {Ending::http_error, status, "no"};
  }
  return step;
}

inline LoadStep unstreamed(LoadStep step) {
  for (Timing& timing : step.timings) {
    timing.chunks = 1;
    timing.first = timing.last;
  }
  return step;
}

}  // namespace shakedown
