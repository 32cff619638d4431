#include "run/work.hpp"

#include <algorithm>
#include <memory>

#include "io/clock.hpp"

namespace shakedown {

Link open_link(const Server& server, const Keep& keep) {
  const auto client = std::make_shared<Client>(server.endpoint);
  const auto ask_all = [client, keep, shared = server.shared](const std::vector<Request>& requests,
                                                              int streams) {
    std::vector<Exchange> exchanges(requests.size());
    std::size_t sent = 0;
    client->run(
        shared ? std::min(streams, shared_streams) : streams,
        [&]() -> std::optional<Exchange> {
          if (sent == requests.size()) return std::nullopt;
          return Exchange{.request = requests[sent++]};
        },
        [&](std::size_t place, Exchange exchange) {
          if (keep) keep(exchange);
          exchanges[place] = std::move(exchange);
        });
    return exchanges;
  };
  return {server.platform, server.profile,
          [ask_all](const Request& request) { return std::move(ask_all({request}, 1).front()); },
          ask_all};
}

Link patient(Link link) {
  // Waiting as asked stops once it has been of no use, which bounds the time.
  link.ask = [ask = link.ask, helps = std::make_shared<bool>(true)](const Request& request) {
    Exchange exchange = ask(request);
    for (Duration wait = 100ms; exchange.outcome.shed() && wait < 2s; wait *= 4) {
      const Duration asked = exchange.outcome.retry_after;
      const bool obeys = *helps && asked <= longest_retry_after;
      pause_for(obeys ? std::max(wait, asked) : wait);
      exchange = ask(request);
      if (exchange.outcome.shed() && wait > 1s) *helps = false;
    }
    return exchange;
  };
  return link;
}

Endpoint impatient(const Server& server, Duration patience) {
  Endpoint endpoint = server.endpoint;
  Timeouts& timeouts = endpoint.timeouts;
  timeouts.connect = std::min(timeouts.connect, patience);
  timeouts.first_token = timeouts.gap = patience;
  return endpoint;
}

Endpoint health_endpoint(const Server& server, Duration patience) {
  Endpoint endpoint = impatient(server, patience);
  endpoint.path = endpoint.url.root + server.platform.deployment.health;
  return endpoint;
}

Work::Work(Journal& journal, const Server& server, const std::string& key)
    : journal_(journal),
      server_(server),
      unit_(journal.recorder.begin_unit(server.platform.name, key)) {}

Link Work::link(const Keep& also) const {
  return open_link(server_, [work = *this, also](const Exchange& exchange) {
    work.keep(exchange);
    if (also) also(exchange);
  });
}

void Work::keep(Exchange exchange) const { journal_.recorder.keep(unit_, std::move(exchange)); }

void Work::finish(std::vector<Record> records) const {
  std::vector<Entry> entries;
  entries.reserve(records.size());
  for (Record& record : records) entries.push_back({server_.platform.name, std::move(record)});
  finish_entries(std::move(entries));
}

void Work::finish_entries(std::vector<Entry> entries) const {
  journal_.finish(unit_, std::move(entries));
}

}  // namespace shakedown
