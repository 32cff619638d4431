#include "io/client.hpp"

#include "io/clock.hpp"
#include "io/connection.hpp"
#include "io/signals.hpp"

namespace shakedown {
namespace {

// Looking at every connection this often costs less than a timer for each token would.
constexpr Duration deadline_period = 50ms;
// Opening thousands of sockets in one go would leave the first ones' replies unread.
constexpr int starts_per_turn = 64;

}  // namespace

Client::Client(const Endpoint& endpoint) : endpoint_(endpoint), scratch_(64 << 10) {}

Client::~Client() = default;

void Client::file(std::unique_ptr<Connection> connection) {
  const int descriptor = connection->descriptor();
  if (!connection->closed()) connections_.emplace(descriptor, std::move(connection));
}

void Client::start(Exchange exchange, std::size_t place) {
  if (exchange.due == Instant{}) exchange.due = now();
  auto connection = std::make_unique<Connection>(
      endpoint_, std::move(exchange),
      [this, place](Exchange ended) { finished_.emplace_back(place, std::move(ended)); });
  connection->connect(poller_);
  file(std::move(connection));
}

void Client::poll(Instant until) {
  // A connection that moves on to its next address gets a new descriptor.
  std::vector<std::unique_ptr<Connection>> changed;
  const auto refile = [&](auto entry) {
    if (!entry->second->closed() && entry->second->descriptor() == entry->first) return ++entry;
    changed.push_back(std::move(entry->second));
    return connections_.erase(entry);
  };
  const Instant before = now();
  for (const epoll_event& event : poller_.wait(std::min(until, next_check_))) {
    const auto entry = connections_.find(event.data.fd);
    entry->second->on_ready(poller_, event.events, scratch_);
    refile(entry);
  }
  // Deadlines are held against the time before reading, so a pause of ours blames no server.
  if (before >= next_check_) {
    next_check_ = before + deadline_period;
    for (auto entry = connections_.begin(); entry != connections_.end(); entry = refile(entry)) {
      entry->second->check_deadlines(poller_, before);
    }
  }
  for (auto& connection : changed) file(std::move(connection));
}

void Client::run(int streams, const std::function<std::optional<Exchange>()>& next,
                 const std::function<void(std::size_t, Exchange)>& done) {
  std::size_t started = 0;
  int in_flight = 0;
  for (bool more = true; more || in_flight > 0;) {
    throw_if_interrupted();
    for (int turn = 0; more && in_flight < streams && turn < starts_per_turn; ++turn) {
      std::optional<Exchange> exchange = next();
      more = exchange.has_value();
      if (!exchange) break;
      ++in_flight;
      start(std::move(*exchange), started++);
    }
    if (in_flight > 0)
      poll((more && in_flight < streams) || !finished_.empty() ? Instant{} : Instant::max());
    for (auto& [place, exchange] : std::exchange(finished_, {})) {
      --in_flight;
      done(place, std::move(exchange));
    }
  }
}

void Client::start(Exchange exchange) { start(std::move(exchange), 0); }

std::vector<Exchange> Client::wait(Instant until) {
  throw_if_interrupted();
  poll(finished_.empty() ? until : Instant{});
  std::vector<Exchange> ended;
  for (auto& [place, exchange] : std::exchange(finished_, {})) ended.push_back(std::move(exchange));
  return ended;
}

void Client::hang_up() {
  for (auto& [descriptor, connection] : connections_) connection->abandon();
  connections_.clear();
}

Exchange Client::ask(const Request& request) {
  std::optional<Exchange> waiting = Exchange{.request = request};
  Exchange result;
  run(
      1, [&] { return std::exchange(waiting, std::nullopt); },
      [&](std::size_t /*place*/, Exchange exchange) { result = std::move(exchange); });
  return result;
}

}  // namespace shakedown
