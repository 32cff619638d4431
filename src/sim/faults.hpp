// What can go wrong, and when. docs/simulator.md describes each effect and trigger.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"
#include "base/time.hpp"
#include "plan/plan.hpp"

namespace shakedown::sim {

enum class Effect {
  noise,
  wild,
  corrupt,
  loop,
  flip,
  early_stop,
  other_template,
  tokenizer,
  greedy,
  hot,
  leak,
  logprob_slice,
  error,
  shed,
  stream_error,
  cut,
  empty,
  hang,
  stall,
  crash,
  poison,
  slow,
  truncate,
  no_cancel,
  ignore,
  refuse,
  wrong,
  memory_leak,
  aging,
  slot_leak,
  log,
  xid,
  worker_hang
};
constexpr auto names_of(Effect /*tag*/) {
  return std::to_array<std::string_view>(
      {"noise",    "wild",      "corrupt",      "loop",        "flip",     "early_stop",
       "template", "tokenizer", "greedy",       "hot",         "leak",     "logprob_slice",
       "error",    "shed",      "stream_error", "cut",         "empty",    "hang",
       "stall",    "crash",     "poison",       "slow",        "truncate", "no_cancel",
       "ignore",   "refuse",    "wrong",        "memory_leak", "aging",    "slot_leak",
       "log",      "xid",       "worker_hang"});
}

enum class When {
  streams,
  streams_exactly,
  prompt,
  after,
  cached,
  boundary,
  images,
  no_logprobs,
  share,
  requests,
  feature,
  // From here on they look at the server.
  after_error,
  after_cancel,
  after_overload,
  after_freeze,
  kv_full,
  uptime,
  until,
  file
};
constexpr auto names_of(When /*tag*/) {
  return std::to_array<std::string_view>(
      {"streams", "streams_exactly", "prompt", "after", "cached", "boundary", "images",
       "no_logprobs", "share", "requests", "feature", "after_error", "after_cancel",
       "after_overload", "after_freeze", "kv_full", "uptime", "until", "file"});
}

struct Trigger {
  When when{};
  double value = 0;
  Feature feature{};
  std::string path;
};

struct Situation;

constexpr std::size_t most_leaked_bytes = 1 << 30;

struct Fault {
  Effect effect{};
  double value = 0;  // Seconds, for a stall.
  Feature feature{};
  std::string text;
  std::vector<Trigger> triggers;

  [[nodiscard]] bool has(When when) const;
  [[nodiscard]] bool watches_server() const;
  [[nodiscard]] bool holds(const Situation& now) const;
  // Whatever the request: false if a trigger looks at one.
  [[nodiscard]] bool holds_for_all(const Situation& now) const;
};

// EFFECT[=VALUE][@TRIGGER[=N]]... Throws UsageError.
Fault parse_fault(std::string_view text);

struct ServerState {
  Duration uptime{};
  int most_in_flight = 0;
  bool had_error = false;
  bool had_cancel = false;
  bool had_freeze = false;
  bool kv_full = false;
};

// What triggers look at: one request, at one moment.
struct Situation {
  std::uint64_t seed = 0;  // The request's own.
  std::int64_t earlier_requests = 0;
  int in_flight = 0;
  int prompt_tokens = 0;
  int cached_tokens = 0;
  int tokens_made = 0;
  std::vector<Feature> features;
  ServerState server;

  [[nodiscard]] bool uses(Feature feature) const;
};

// The value of the last fault with this effect whose triggers all hold.
std::optional<double> active(const std::vector<Fault>& faults, Effect effect, const Situation& now);
// For ignore, refuse and wrong, which also need the request to use the feature.
bool active(const std::vector<Fault>& faults, Effect effect, Feature feature, const Situation& now);

}  // namespace shakedown::sim
