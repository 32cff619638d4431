#include "io/drive.hpp"

#include "io/client.hpp"
#include "io/clock.hpp"

namespace shakedown {
namespace {

Exchange exchange_for(const Load& load, const Ticket& ticket) {
  const Turn turn = load.traffic.turn(ticket.session, ticket.turn);
  Exchange exchange;
  exchange.request = load.request(turn);
  exchange.request.headers = turn.headers;
  exchange.row = turn.row;
  exchange.due = ticket.due;
  exchange.label = {.session = ticket.session,
                    .turn = ticket.turn,
                    .tenant = load.traffic.session(ticket.session).tenant,
                    .input_tokens = turn.input_tokens,
                    .output_tokens = turn.forces_length ? turn.max_tokens : 0};
  return exchange;
}

std::optional<Duration> pause_after(const Traffic& traffic, const Label& label) {
  if (label.turn + 1 >= traffic.session(label.session).turns) return std::nullopt;
  return traffic.turn(label.session, label.turn + 1).pause;
}

}  // namespace

ClientHealth drive(const Endpoint& endpoint, const Load& load) {
  const Instant began = now();
  const Duration cpu_before = thread_cpu_time();
  Client client(endpoint);
  Pacer pacer(load.shape, load.schedule, load.rank, load.start.value_or(began));
  ClientHealth health;
  while (!pacer.finished()) {
    Instant until = now() + 50ms;
    for (int started = 0; started < 64; ++started) {
      const Go go = load.go(pacer.peek());
      if (go != Go::on) pacer.stop(go != Go::finish_sessions);
      if (go == Go::hang_up) client.hang_up();
      const std::optional<Ticket> next = pacer.peek();
      if (next) until = std::min(now() + 50ms, next->due);
      if (!next || next->due > now()) break;
      client.start(exchange_for(load, pacer.take()));
    }
    health.peak_open = std::max(health.peak_open, pacer.in_flight());
    if (pacer.finished()) break;
    for (Exchange& exchange : client.wait(until)) {
      const Label& label = exchange.label;
      pacer.ended({label.session, label.turn}, exchange.ended, pause_after(load.traffic, label));
      load.done(std::move(exchange));
    }
  }
  health.cpu = to_seconds(thread_cpu_time() - cpu_before) / to_seconds(now() - began);
  return health;
}

}  // namespace shakedown
