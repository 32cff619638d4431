// The HTTP client: one thread, any number of streams, and no retries. Every request ends in
// exactly one Exchange, whatever the server does.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "evidence/exchange.hpp"
#include "io/endpoint.hpp"
#include "io/poller.hpp"

namespace shakedown {

class Connection;

// Each method that waits throws Interrupted.
class Client {
 public:
  // `endpoint` outlives the client.
  explicit Client(const Endpoint& endpoint);
  ~Client();

  // Keeps `streams` exchanges in flight until `next` has no more. `next` fills in the request and
  // its row; `done` gets each exchange with its place in the order of sending.
  void run(int streams, const std::function<std::optional<Exchange>()>& next,
           const std::function<void(std::size_t, Exchange)>& done);

  Exchange ask(const Request& request);

  // For a caller that keeps its own time. The exchange comes back from a later `wait`.
  void start(Exchange exchange);
  // Returns at `until`, or sooner with the exchanges that have ended.
  std::vector<Exchange> wait(Instant until);
  // Ends every request in flight as abandoned.
  void hang_up();

 private:
  void start(Exchange exchange, std::size_t place);
  void poll(Instant until);
  void file(std::unique_ptr<Connection> connection);

  const Endpoint& endpoint_;
  Poller poller_;
  std::unordered_map<int, std::unique_ptr<Connection>> connections_;  // By descriptor.
  std::vector<std::pair<std::size_t, Exchange>> finished_;
  std::vector<char> scratch_;
  Instant next_check_;
};

}  // namespace shakedown
