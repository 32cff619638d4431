// Slots, the queue and the timing of tokens. Time is passed in.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/prefix_cache.hpp"
#include "sim/task.hpp"

namespace shakedown::sim {

// Numbers the requests in their order of arrival.
using Ticket = std::int64_t;

class Engine {
 public:
  explicit Engine(const Settings& settings) : settings_(settings), cache_(settings.cache_tokens) {}

  // Throws Refusal.
  Ticket submit(Job job, std::shared_ptr<Response> response, Instant at);
  // The client has gone. A finished ticket is ignored.
  void hang_up(Ticket ticket, Instant at);
  // Gives one token to each request that is due, and returns their sockets.
  std::vector<int> step(Instant at);

  // The requests that have ended, since the last call, with no client to answer.
  std::vector<Account> take_abandoned() { return std::exchange(abandoned_, {}); }

  [[nodiscard]] Instant next_due() const;
  [[nodiscard]] bool crashed() const { return crashed_; }

 private:
  struct Entry {
    std::unique_ptr<Task> task;
    Instant due;
    std::shared_ptr<const std::vector<int>> neighbor;  // The prompt that may leak into it.
    bool stalled = false;
  };

  [[nodiscard]] int running() const;
  [[nodiscard]] Duration token_wait(Task& task) const;
  void check_queue() const;
  Situation situation_of(const Job& job);
  void remember_prompt(Entry& entry);
  const Situation& refresh(Entry& entry);
  void schedule(Ticket ticket, Entry& entry, Instant from, Duration wait);
  void fill_slots(Instant at);
  void remove(Ticket ticket, Instant at);
  void advance(Ticket ticket, Instant at);

  const Settings& settings_;
  PrefixCache cache_;
  Ticket next_ticket_ = 0;
  std::unordered_map<Ticket, Entry> in_flight_;
  std::set<Ticket> waiting_;
  std::set<std::pair<Instant, Ticket>> timetable_;
  std::shared_ptr<const std::vector<int>> last_prompt_;
  std::shared_ptr<const std::vector<int>> prompt_before_;
  std::vector<Account> abandoned_;
  bool poisoned_ = false;
  bool crashed_ = false;
};

}  // namespace shakedown::sim
