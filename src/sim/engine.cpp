#include "sim/engine.hpp"

#include <algorithm>

#include "sim/admission.hpp"
#include "sim/timing.hpp"

namespace shakedown::sim {
namespace {

// A stream pauses while its client is this far behind.
constexpr std::size_t most_unsent_bytes = 64 << 10;
constexpr Duration pause_for_reader = 5ms;
// A slot passes on at the time when it was due to, unless the process has been held up for longer.
constexpr Duration most_catching_up = 100ms;

}  // namespace

void Engine::pass_time(Instant at) {
  server_.uptime = at - started_;
  condition_.meet_time(idle_situation());
}

Situation Engine::idle_situation() const {
  return {.earlier_requests = next_ticket_,
          .in_flight = static_cast<int>(in_flight_.size()),
          .server = server_};
}

void Engine::check_queue() const {
  if (!settings_.queue || std::ssize(waiting_) < *settings_.queue) return;
  if (waiting_.empty() && slots_.has_free_slot()) return;
  const bool unavailable =
      settings_.dialect == Dialect::llama || settings_.dialect == Dialect::ollama;
  throw Refusal(unavailable ? 503 : 429, "the queue is full");
}

Situation Engine::situation_of(const Job& job) {
  const Ticket ticket = next_ticket_++;
  Situation now{.seed = mix(settings_.seed, static_cast<std::uint64_t>(ticket)),
                .earlier_requests = ticket,
                .in_flight = static_cast<int>(in_flight_.size()) + 1,
                .prompt_tokens = static_cast<int>(job.prompt.size())};
  server_.most_in_flight = std::max(server_.most_in_flight, now.in_flight);
  now.server = server_;
  if (job.use_cache) now.cached_tokens = cache_.admit(job.prompt, job.cache_salt);
  now.features = features_used(job, settings_, now.cached_tokens);
  if (active(settings_.faults, Effect::ignore, Feature::prefix_caching, now)) now.cached_tokens = 0;
  return now;
}

void Engine::remember_prompt(Entry& entry) {
  if (std::ranges::count(settings_.faults, Effect::leak, &Fault::effect) == 0) return;
  const std::vector<int>& prompt = entry.task->job().prompt;
  if (!last_prompt_ || *last_prompt_ != prompt) {
    prompt_before_ = std::exchange(last_prompt_, std::make_shared<std::vector<int>>(prompt));
  }
  entry.neighbor = prompt_before_;
}

Ticket Engine::submit(Job job, std::shared_ptr<Response> response, Instant at) {
  pass_time(at);
  check_queue();
  Situation now = situation_of(job);
  const Ticket ticket = now.earlier_requests;
  admit(job, settings_, now);
  const auto leaked = active(settings_.faults, Effect::memory_leak, now);
  condition_.symptoms.leak(static_cast<std::size_t>(leaked.value_or(0)));
  Entry& entry = in_flight_[ticket];
  entry.task =
      std::make_unique<Task>(std::move(job), settings_, std::move(now), std::move(response), at);
  if (condition_.poisoned()) entry.task->force("GGGG");
  remember_prompt(entry);
  waiting_.insert(ticket);
  fill_slots(at);
  return ticket;
}

const Situation& Engine::refresh(Entry& entry) {
  entry.task->situation().in_flight = static_cast<int>(in_flight_.size());
  entry.task->situation().server = server_;
  return entry.task->situation();
}

void Engine::schedule(Ticket ticket, Entry& entry, Instant from, Duration wait) {
  entry.due = from + slowed(wait, settings_, refresh(entry));
  timetable_.emplace(entry.due, ticket);
}

void Engine::fill_slots(Instant at) {
  server_.kv_full = false;
  while (!waiting_.empty() && slots_.has_free_slot()) {
    const Ticket ticket = *waiting_.begin();
    Entry& entry = in_flight_.at(ticket);
    const Account& account = entry.task->account();
    const Job& job = entry.task->job();
    const std::int64_t tokens = account.prompt_tokens + std::int64_t{job.choices} * job.max_tokens;
    server_.kv_full = !slots_.has_room(tokens);
    if (server_.kv_full) {
      if (!std::exchange(entry.preempted, true)) ++counters_.preemptions;
      return;
    }
    waiting_.erase(ticket);
    const Instant start = std::max(at, account.arrived);
    entry.kv_tokens = tokens;
    slots_.take(tokens, start);
    counters_.prompt_tokens += account.prompt_tokens;
    counters_.cached_tokens += account.cached_tokens;
    schedule(ticket, entry, start, first_token_wait(account, settings_));
  }
}

void Engine::remove(Ticket ticket, Instant at) {
  Entry& entry = in_flight_.at(ticket);
  const Account& account = entry.task->account();
  if (account.abandoned) abandoned_.push_back(account);
  const bool leaks =
      account.abandoned && active(settings_.faults, Effect::slot_leak, refresh(entry));
  if (waiting_.erase(ticket) == 0 && !leaks) slots_.release(entry.kv_tokens, at);
  timetable_.erase({entry.due, ticket});
  hung_.erase(ticket);
  in_flight_.erase(ticket);
  fill_slots(at);
}

void Engine::hang_up(Ticket ticket, Instant at) {
  const auto found = in_flight_.find(ticket);
  if (found == in_flight_.end()) return;
  server_.had_cancel = true;
  pass_time(at);
  const Situation& now = refresh(found->second);
  found->second.task->account().abandoned = true;
  const bool goes_on = active(settings_.faults, Effect::no_cancel, now) ||
                       active(settings_.faults, Effect::ignore, Feature::cancellation, now);
  if (!goes_on) remove(ticket, at);
}

void Engine::resume_hung(Instant at) {
  if (!condition_.hang_can_pass()) return;
  std::erase_if(hung_, [&](Ticket ticket) {
    Entry& entry = in_flight_.at(ticket);
    if (condition_.hangs(refresh(entry))) return false;
    schedule(ticket, entry, at, 0s);
    return true;
  });
}

void Engine::advance(Ticket ticket, Instant at) {
  Entry& entry = in_flight_.at(ticket);
  Task& task = *entry.task;
  const Situation& now = refresh(entry);
  const auto fault = [&](Effect effect) { return active(settings_.faults, effect, now); };
  if (task.account().abandoned) task.response().bytes.clear();
  if (task.response().bytes.size() > most_unsent_bytes) {
    return schedule(ticket, entry, at + pause_for_reader, 0s);
  }
  condition_.meet_request(now);
  if (condition_.hangs(now)) {
    // It keeps its slot, but is not due.
    hung_.insert(ticket);
    return;
  }
  if (const auto stall = fault(Effect::stall); stall && task.under_way() && !entry.stalled) {
    entry.stalled = true;
    return schedule(ticket, entry, entry.due + from_seconds(*stall), 0s);
  }
  if (entry.neighbor && fault(Effect::leak)) task.switch_to(*std::exchange(entry.neighbor, {}));
  const int tokens_before = task.account().output_tokens;
  if (!task.step(at)) note_error();
  counters_.output_tokens += task.account().output_tokens - tokens_before;
  if (task.response().finished) return remove(ticket, std::max(entry.due, at - most_catching_up));
  // From when the token was due, not when it was made, so that lateness doesn't add up.
  schedule(ticket, entry, entry.due, next_token_wait(now.tokens_made, slots_.busy(), settings_));
}

std::vector<int> Engine::step(Instant at) {
  pass_time(at);
  resume_hung(at);
  std::vector<Ticket> due;
  while (!timetable_.empty() && timetable_.begin()->first <= at) {
    due.push_back(timetable_.extract(timetable_.begin()).value().second);
  }
  std::vector<int> sockets;
  for (const Ticket ticket : due) {
    const Entry& entry = in_flight_.at(ticket);
    if (!entry.task->account().abandoned) sockets.push_back(entry.task->response().socket);
    advance(ticket, at);
  }
  return sockets;
}

bool Engine::healthy(Instant at) {
  pass_time(at);
  resume_hung(at);
  return hung_.empty() && condition_.works(idle_situation());
}

Snapshot Engine::snapshot(Instant at) {
  pass_time(at);
  return {.counters = counters_,
          .started = started_,
          .uptime = server_.uptime,
          .running = slots_.busy(),
          .waiting = static_cast<int>(waiting_.size()),
          .kv_share = server_.kv_full ? 1 : slots_.kv_share(),
          .busy_seconds = slots_.busy_seconds(at),
          .xid = condition_.symptoms.xid()};
}

Instant Engine::next_due() const {
  return timetable_.empty() ? Instant::max() : timetable_.begin()->first;
}

}  // namespace shakedown::sim
