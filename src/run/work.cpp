#include "run/work.hpp"

namespace shakedown {

Work::Work(Journal& journal, const Server& server, const std::string& key, int attempt,
           bool repeatable)
    : journal_(journal),
      server_(server),
      unit_(journal.recorder.begin_unit(server.platform.name, key)),
      attempt_(attempt),
      repeatable_(repeatable) {
  shared_->symptoms.engine = read_engine_state(server);
}

Link Work::link(const Settled& settled, std::optional<Duration> patience) const {
  return patient_link(server_,
                      {[work = *this](const Exchange& exchange) {
                         work.journal_.recorder.keep(work.unit_, exchange);
                       },
                       [work = *this, settled](std::size_t place, const Exchange& exchange) {
                         work.observe(exchange);
                         if (settled) settled(place, exchange);
                       },
                       patience});
}

void Work::observe(const Exchange& exchange) const {
  with_symptoms([&](PathSymptoms& seen) {
    if (!seen.expects_failures || exchange.outcome.denied()) seen.finder.add(exchange);
  });
}

void Work::keep(Exchange exchange) const {
  observe(exchange);
  journal_.recorder.keep(unit_, std::move(exchange));
}

bool Work::is_spoiled() const {
  return repeatable_ &&
         with_symptoms([](const PathSymptoms& seen) { return seen.finder.lost().has_value(); });
}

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
