#include "sim/engine.hpp"

#include <algorithm>

#include "sim/admission.hpp"

namespace shakedown::sim {
namespace {

// A stream pauses while its client is this far behind.
constexpr std::size_t most_unsent_bytes = 64 << 10;
constexpr Duration pause_for_reader = 5ms;
// A slot passes on at the time when it was due to, unless the process has been held up for longer.
constexpr Duration most_catching_up = 100ms;

// With no waiting at all, an answer would be over before the next request of a burst arrived, and
// a fault that needs several streams would never show.
Duration first_token_wait(const Settings& settings) {
  for (const Fault& fault : settings.faults) {
    for (const Trigger& trigger : fault.triggers) {
      if (settings.tpot == 0s && trigger.when <= When::streams_exactly) {
        return std::max<Duration>(settings.ttft, 3ms);
      }
    }
  }
  return settings.ttft;
}

Duration prefill_wait(const Account& account, const Settings& settings) {
  if (settings.prefill == 0) return 0s;
  return from_seconds((account.prompt_tokens - account.cached_tokens) / settings.prefill);
}

}  // namespace

int Engine::running() const { return static_cast<int>(in_flight_.size() - waiting_.size()); }

Duration Engine::token_wait(Task& task) const {
  // The whole first chunk is due with the first token.
  if (task.situation().tokens_made < settings_.chunk_tokens) return 0s;
  return from_seconds(to_seconds(settings_.tpot) * (1 + settings_.batch_cost * (running() - 1)));
}

void Engine::check_queue() const {
  if (!settings_.queue || std::ssize(waiting_) < *settings_.queue) return;
  if (waiting_.empty() && running() < settings_.slots) return;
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
  check_queue();
  Situation now = situation_of(job);
  const Ticket ticket = now.earlier_requests;
  admit(job, settings_, now);
  Entry& entry = in_flight_[ticket];
  entry.task =
      std::make_unique<Task>(std::move(job), settings_, std::move(now), std::move(response), at);
  if (poisoned_) entry.task->force("GGGG");
  remember_prompt(entry);
  waiting_.insert(ticket);
  fill_slots(at);
  return ticket;
}

const Situation& Engine::refresh(Entry& entry) {
  entry.task->situation().in_flight = static_cast<int>(in_flight_.size());
  return entry.task->situation();
}

void Engine::schedule(Ticket ticket, Entry& entry, Instant from, Duration wait) {
  const double factor = active(settings_.faults, Effect::slow, refresh(entry)).value_or(1);
  entry.due = from + from_seconds(to_seconds(wait) * factor);
  timetable_.emplace(entry.due, ticket);
}

void Engine::fill_slots(Instant at) {
  while (!waiting_.empty() && running() < settings_.slots) {
    const Ticket ticket = waiting_.extract(waiting_.begin()).value();
    Entry& entry = in_flight_.at(ticket);
    const Account& account = entry.task->account();
    schedule(ticket, entry, std::max(at, account.arrived),
             first_token_wait(settings_) + prefill_wait(account, settings_));
  }
}

void Engine::remove(Ticket ticket, Instant at) {
  const Entry& entry = in_flight_.at(ticket);
  if (entry.task->account().abandoned) abandoned_.push_back(entry.task->account());
  timetable_.erase({entry.due, ticket});
  waiting_.erase(ticket);
  in_flight_.erase(ticket);
  fill_slots(at);
}

void Engine::hang_up(Ticket ticket, Instant at) {
  const auto found = in_flight_.find(ticket);
  if (found == in_flight_.end()) return;
  const Situation& now = refresh(found->second);
  found->second.task->account().abandoned = true;
  const bool goes_on = active(settings_.faults, Effect::no_cancel, now) ||
                       active(settings_.faults, Effect::ignore, Feature::cancellation, now);
  if (!goes_on) remove(ticket, at);
}

void Engine::advance(Ticket ticket, Instant at) {
  Entry& entry = in_flight_.at(ticket);
  Task& task = *entry.task;
  const auto fault = [&](Effect effect) {
    return active(settings_.faults, effect, refresh(entry));
  };
  if (task.account().abandoned) task.response().bytes.clear();
  if (task.response().bytes.size() > most_unsent_bytes) {
    return schedule(ticket, entry, at + pause_for_reader, 0s);
  }
  crashed_ = crashed_ || fault(Effect::crash);
  poisoned_ = poisoned_ || fault(Effect::poison);
  // It keeps its slot, but is never due again.
  if (crashed_ || fault(Effect::hang)) return;
  if (const auto stall = fault(Effect::stall); stall && task.under_way() && !entry.stalled) {
    entry.stalled = true;
    return schedule(ticket, entry, entry.due + from_seconds(*stall), 0s);
  }
  if (entry.neighbor && fault(Effect::leak)) task.switch_to(*std::exchange(entry.neighbor, {}));
  task.step(at);
  if (task.response().finished) return remove(ticket, std::max(entry.due, at - most_catching_up));
  // From when the token was due, not when it was made, so that lateness doesn't add up.
  schedule(ticket, entry, entry.due, token_wait(task));
}

std::vector<int> Engine::step(Instant at) {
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

Instant Engine::next_due() const {
  return timetable_.empty() ? Instant::max() : timetable_.begin()->first;
}

}  // namespace shakedown::sim
