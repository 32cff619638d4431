#include "store/load.hpp"

#include "base/error.hpp"
#include "store/codec.hpp"
#include "store/format.hpp"

namespace shakedown {
namespace {

std::vector<Timing> load_timings(Database& database, std::int64_t unit) {
  Statement rows = database.prepare(
      "SELECT row, sent, ended, deltas, ending, status, error, prompt_tokens, output_tokens,"
      " cached_tokens, due, answered, first_chunk_tokens, session, turn, tenant, stated_input,"
      " forced_output FROM exchanges WHERE unit = ? ORDER BY id");
  std::vector<Timing> timings;
  for (rows.with({unit}); rows.step();) {
    Exchange exchange{.row = static_cast<int>(rows.integer(0)),
                      .sent = Instant(Duration(rows.integer(1))),
                      .ended = Instant(Duration(rows.integer(2)))};
    exchange.deltas = decode_deltas(rows.bytes(3), exchange.sent);
    exchange.outcome = {from_name<Ending>(rows.bytes(4)).value_or(Ending::malformed),
                        static_cast<int>(rows.integer(5)), std::string(rows.bytes(6))};
    exchange.reply.usage = {rows.optional_int(7), rows.optional_int(8), rows.optional_int(9),
                            rows.optional_int(12)};
    exchange.due = Instant(Duration(rows.integer(10)));
    if (rows.integer(11) != 0) exchange.answered = Instant(Duration(rows.integer(11)));
    const auto count = [&](int column) { return static_cast<int>(rows.integer(column)); };
    exchange.label = {rows.integer(13), count(14), count(15), count(16), count(17)};
    timings.push_back(timing_of(exchange));
  }
  return timings;
}

Evidence load_from(Database& database) {
  database.execute("BEGIN");  // One snapshot, though the run may still be writing.
  Statement header = database.prepare("SELECT header FROM run");
  if (!header.step()) throw StoreError("evidence.sqlite: the plan is missing");
  Evidence evidence{.run = decode_header(header.bytes(0))};
  Statement rows = database.prepare(
      "SELECT records.platform, kind, body, unit FROM records JOIN units ON units.id = unit"
      " WHERE ended IS NOT NULL ORDER BY records.id");
  while (rows.step()) {
    Record record = decode_record(rows.bytes(1), rows.bytes(2));
    if (auto* step = std::get_if<LoadStep>(&record))
      step->timings = load_timings(database, rows.integer(3));
    if (auto* drill = std::get_if<Drill>(&record))
      drill->timings = load_timings(database, rows.integer(3));
    add(evidence.platforms[std::string(rows.bytes(0))], std::move(record));
  }
  return evidence;
}

}  // namespace

Evidence load_evidence(const std::filesystem::path& folder) {
  Database database = open_evidence(folder, false);
  try {
    return load_from(database);
  } catch (const StoreError& error) {
    throw UsageError(folder, error.what(), "Use an undamaged copy of the run.");
  }
}

}  // namespace shakedown
