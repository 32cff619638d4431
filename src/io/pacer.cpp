#include "io/pacer.hpp"

namespace shakedown {

Pacer::Pacer(const Shape& shape, Schedule schedule, Rank rank, Instant start)
    : shape_(shape), schedule_(std::move(schedule)), rank_(rank), start_(start) {
  for (int stream = 0; shape.closed() && stream < shape.streams; ++stream) idle_since_.push(start);
  if (!shape.closed() || shape.streams > 0) draw_opening();
}

void Pacer::draw_opening() {
  // Every rank draws the whole schedule, and keeps its own part.
  do {
    opening_ = Ticket{drawn_++, 0, shape_.closed() ? start_ : start_ + schedule_()};
  } while (opening_->session % rank_.count != rank_.index);
}

std::optional<Ticket> Pacer::peek() const {
  if (shape_.streams > 0 && in_flight_ >= shape_.streams) return std::nullopt;
  std::optional<Ticket> next = opening_;
  if (next && shape_.closed()) {
    next = idle_since_.empty() ? std::nullopt
                               : std::optional(Ticket{next->session, 0, idle_since_.front()});
  }
  return !turns_.empty() && (!next || *next > turns_.top()) ? turns_.top() : next;
}

Ticket Pacer::take() {
  const Ticket ticket = peek().value_or(Ticket{});
  ++in_flight_;
  if (ticket.turn > 0) {
    turns_.pop();
    return ticket;
  }
  if (shape_.closed()) idle_since_.pop();
  draw_opening();
  return ticket;
}

void Pacer::ended(const Ticket& ticket, Instant at, std::optional<Duration> pause) {
  --in_flight_;
  if (pause && !drops_turns_) {
    turns_.push({ticket.session, ticket.turn + 1, at + *pause});
  } else if (shape_.closed()) {
    idle_since_.push(at);
  }
}

void Pacer::stop(bool drop_turns) {
  opening_.reset();
  drops_turns_ = drops_turns_ || drop_turns;
  if (drops_turns_) turns_ = {};
}

}  // namespace shakedown
