// One request on one socket, from connecting to closing.
//
// No connection is used twice. A server may close an idle one just as a request goes out, and
// then only a retry could tell that race from a crash; a retry would hide the crashes. Latencies
// count from `sent`, after the handshakes, so the fresh connection adds nothing to them.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "io/endpoint.hpp"
#include "io/poller.hpp"
#include "io/response_parser.hpp"

namespace shakedown {

class Connection {
 public:
  using Done = std::function<void(Exchange)>;

  // `done` is called once, and not from within this constructor.
  Connection(const Endpoint& endpoint, Exchange exchange, Done done);

  // Tries the endpoint's next address. Whenever descriptor() is new, the poller has been told.
  void connect(Poller& poller);
  void on_ready(Poller& poller, std::uint32_t events, std::span<char> scratch);
  void check_deadlines(Poller& poller, Instant time);
  void abandon();

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] bool closed() const { return phase_ == Phase::closed; }

 private:
  // After the reply it drains, so that the server closes first and keeps the TIME_WAIT.
  enum class Phase { connecting, securing, exchanging, draining, closed };

  void on_connected(Poller& poller);
  void start_request();
  void write(Poller& poller);
  void read(std::span<char> scratch);
  void take(std::string_view bytes, Instant at);
  void finish(Ending ending, std::string error, Instant at);

  const Endpoint& endpoint_;
  Done done_;
  ReplyReader reader_;
  ResponseParser parser_;
  std::optional<TlsSession> tls_;
  Descriptor socket_;
  std::string outgoing_;
  std::size_t written_ = 0;
  std::size_t next_address_ = 0;
  int connect_error_ = 0;
  Instant phase_began_;
  Phase phase_ = Phase::connecting;
  bool watching_writes_ = true;
};

}  // namespace shakedown
