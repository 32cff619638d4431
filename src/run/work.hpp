// One unit of work on one server. Its exchanges are stored as they end, but it counts as evidence
// only once it is finished, so a resumed run repeats an interrupted one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/client.hpp"
#include "protocol/generation.hpp"
#include "run/journal.hpp"
#include "run/server.hpp"

namespace shakedown {

using Keep = std::function<void(const Exchange&)>;

// A link with a client of its own, for use by one thread. `keep` sees every exchange. It never
// has more than `shared_streams` in flight on a shared server.
Link open_link(const Server& server, const Keep& keep);

// A server that asks for a longer wait than this, by Retry-After, counts as not serving.
inline constexpr Duration longest_retry_after = 1min;

// For probes whose outcome holds for the whole run: asks again, after a pause, when a server in
// production says that it is busy, and after the wait that it asks for. Each try is an exchange of
// its own.
Link patient(Link link);

// The server's, but giving up after this much silence.
Endpoint impatient(const Server& server, Duration patience);

// Together they GET the health route that the plan names. Only the reply's status means anything.
Endpoint health_endpoint(const Server& server, Duration patience);
inline Request health_request() { return {.route = Route::chat}; }

class Work {
 public:
  Work(Journal& journal, const Server& server, const std::string& key);

  // Stores every exchange, then tells `also` of it.
  [[nodiscard]] Link link(const Keep& also = {}) const;
  // For an exchange that came through a client of the caller's own.
  void keep(Exchange exchange) const;

  // For records about this server.
  void finish(std::vector<Record> records) const;
  void finish_entries(std::vector<Entry> entries) const;

 private:
  Journal& journal_;
  const Server& server_;
  std::int64_t unit_;
};

}  // namespace shakedown
