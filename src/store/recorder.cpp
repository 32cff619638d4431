#include "store/recorder.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/clock.hpp"
#include "io/secrets.hpp"
#include "store/contents.hpp"
#include "store/format.hpp"
#include "store/records.hpp"

namespace shakedown {
namespace {

// The writer commits once the queue is quiet for this long, or after `most_polls` such waits.
// Replies often end in waves, during which the client's loop needs the CPU for the next requests.
constexpr Duration idle_period = 50ms;
constexpr int most_polls = 10;
// With the queue bounded, a disk that can't keep up slows the run instead of filling memory.
constexpr std::size_t largest_queue_bytes = 32 << 20;
// The writer starts early on this much, so that a fast run never gets near the bound.
constexpr std::size_t batch_bytes = 12 << 20;
constexpr std::size_t job_bytes = sizeof(Exchange);

std::size_t bytes_held(const Exchange& exchange) {
  const Reply& reply = exchange.reply;
  std::size_t bytes = exchange.request.body.capacity() + reply.text.capacity() +
                      reply.reasoning.capacity() + reply.body.capacity() +
                      (exchange.deltas.capacity() * sizeof(Delta));
  for (const ToolCall& call : reply.tool_calls) bytes += call.arguments.capacity();
  for (const auto* picks : {&reply.picks, &reply.prompt_picks}) {
    for (const Pick& pick : *picks) bytes += sizeof(Pick) + (pick.top.size() * sizeof(Token));
  }
  return bytes;
}

std::int64_t ticks(Instant time) { return time.time_since_epoch().count(); }

Descriptor lock_folder(const std::filesystem::path& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.valid() && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(folder, "another shakedown is writing here",
                     "Wait for it, or choose another --out.");
  }
  return lock;
}

Database open_in_present_format(const std::filesystem::path& folder) {
  Database database = open_evidence(folder, true);
  migrate(database);
  return database;
}

std::int64_t highest_unit(Database& database) {
  Statement highest = database.prepare("SELECT max(id) FROM units");
  highest.step();
  return highest.integer(0);
}

}  // namespace

bool is_being_recorded(const std::filesystem::path& folder) {
  const Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return lock.valid() && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void Recorder::create(const std::filesystem::path& folder, const RunHeader& header) {
  std::error_code ignored;
  if (std::filesystem::create_directories(folder, ignored)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
  const Descriptor lock = lock_folder(folder);
  const std::filesystem::path file = folder / evidence_file;
  if (std::filesystem::exists(file, ignored)) {
    throw UsageError(folder, "it holds a run already",
                     "Choose another --out, or add --resume to finish that run.");
  }
  // SQLite would replay the log of a killed run, whose main file was deleted, into this one.
  for (const char* suffix : {"-wal", "-shm"})
    std::filesystem::remove(file.string() + suffix, ignored);
  // Under its real name the file appears whole or not at all.
  const std::filesystem::path partial = file.string() + ".partial";
  if (!Descriptor(open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)).valid()) {
    throw UsageError(folder, "nothing can be written here: " + error_text(),
                     "Choose another --out.");
  }
  {
    Database database(partial, true);
    // Large pages take fewer writes for each exchange, and one transaction takes one sync.
    database.execute("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; BEGIN");
    create_tables(database);
    database.prepare("INSERT INTO run VALUES (?)").bind({encode(header)}).step();
    database.execute("COMMIT");
  }
  std::filesystem::rename(partial, file);
}

Recorder::Recorder(const std::filesystem::path& folder)
    : lock_(lock_folder(folder)),
      database_(open_in_present_format(folder)),
      insert_exchange_(
          database_.prepare("INSERT INTO exchanges VALUES "
                            "(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")),
      texts_(database_),
      last_unit_(highest_unit(database_)) {
  database_.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  writer_ = std::jthread([this](const std::stop_token& stop) { write_until(stop); });
}

Recorder::~Recorder() {
  writer_ = {};
  try {
    // Leaving WAL mode gives one file that can be copied, and read from a read-only directory.
    database_.execute("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
  } catch (const std::runtime_error&) {
    return;  // A reader has it open, or the disk is full. The log beside it keeps it whole.
  }
}

void Recorder::enqueue(std::function<void()> job, std::size_t bytes) {
  std::unique_lock lock(queue_mutex_);
  if (failure_) std::rethrow_exception(failure_);
  queue_.push_back(std::move(job));
  const std::size_t queued = queued_bytes_ += job_bytes + bytes;
  lock.unlock();
  if (queued >= batch_bytes) wake_.notify_one();
  if (queued >= largest_queue_bytes) flush();
}

void Recorder::commit_queue() {
  const std::scoped_lock writing(database_mutex_);
  std::unique_lock lock(queue_mutex_);
  const std::vector<std::function<void()>> jobs = std::exchange(queue_, {});
  queued_bytes_ = 0;
  if (jobs.empty() || failure_) return;
  lock.unlock();
  try {
    database_.execute("BEGIN");
    for (const auto& job : jobs) job();
    database_.execute("COMMIT");
  } catch (const std::exception&) {
    lock.lock();
    failure_ = std::current_exception();
  }
}

void Recorder::write_until(const std::stop_token& stop) {
  // The writer lowers its priority, so that it never preempts the client's loop on a shared core.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  std::ignore = nice(5);  // On Linux it holds for this thread alone.
  for (bool last = false; !last; commit_queue()) {
    std::unique_lock lock(queue_mutex_);
    for (int polls = 0; polls < most_polls; ++polls) {
      const std::size_t before = queued_bytes_;
      const bool full =
          wake_.wait_for(lock, stop, idle_period, [&] { return queued_bytes_ >= batch_bytes; });
      if (full || queued_bytes_ == before) break;
    }
    last = stop.stop_requested();
  }
}

void Recorder::flush() {
  commit_queue();
  const std::scoped_lock lock(queue_mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

std::int64_t Recorder::begin_unit(const std::string& platform, const std::string& key) {
  const std::int64_t unit = ++last_unit_;
  enqueue([=, this, began = ticks(now())] {
    database_.prepare("INSERT INTO units VALUES (?, ?, ?, ?, NULL)")
        .bind({unit, platform, key, began})
        .step();
  });
  return unit;
}

void Recorder::keep(std::int64_t unit, Exchange exchange) {
  const std::size_t bytes = bytes_held(exchange);
  enqueue([this, unit, kept = std::move(exchange)] { insert(unit, kept); }, bytes);
}

void Recorder::insert(std::int64_t unit, const Exchange& kept) {
  const Usage& usage = kept.reply.usage;
  const Timing timing = timing_of(kept);
  const ContentIds content = write_content(
      texts_, {kept.deltas, redacted(valid_utf8(kept.request.body)), encode(kept.reply)},
      kept.sent);
  insert_exchange_
      .bind({unit,
             kept.row,
             ticks(kept.due),
             ticks(kept.sent),
             ticks(kept.ended),
             name_of(kept.outcome.ending),
             kept.outcome.status,
             redacted(valid_utf8(kept.outcome.error)),
             usage.prompt_tokens,
             usage.output_tokens,
             usage.cached_tokens,
             usage.first_chunk_tokens,
             kept.answered ? std::optional(ticks(*kept.answered)) : std::nullopt,
             kept.label.session,
             kept.label.turn,
             kept.label.tenant,
             kept.label.input_tokens,
             kept.label.output_tokens,
             timing.chunks,
             ticks(timing.first),
             ticks(timing.last),
             timing.longest_gap.count(),

             redacted_headers(kept.request.headers),
             name_of(kept.request.route),
             content.chunks,
             content.request,
             content.reply})
      .step();
}

void Recorder::finish_unit(std::int64_t unit, std::vector<Entry> entries) {
  enqueue([this, unit, kept = std::move(entries), ended = ticks(now())] {
    Statement row = database_.prepare("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)");
    for (const auto& [platform, record] : kept) {
      row.bind({unit, platform, kind_of(record), encode(record)}).step();
    }
    database_.prepare("UPDATE units SET ended = ? WHERE id = ?").bind({ended, unit}).step();
  });
}

void Recorder::withdraw_units(std::vector<std::int64_t> units) {
  enqueue([this, withdrawn = std::move(units)] {
    Statement update = database_.prepare("UPDATE units SET ended = NULL WHERE id = ?");
    for (const std::int64_t unit : withdrawn) update.bind({unit}).step();
  });
}

void Recorder::replace_header(const RunHeader& header) {
  enqueue([this, text = encode(header)] {
    database_.prepare("UPDATE run SET header = ?").bind({text}).step();
  });
}

void Recorder::with_attached(const std::filesystem::path& other,
                             const std::function<void()>& copy) {
  flush();
  const std::scoped_lock writing(database_mutex_);
  database_.prepare("ATTACH ? AS other")
      .bind({std::filesystem::absolute(other / evidence_file).string()})
      .step();
  database_.execute("BEGIN");
  copy();
  {
    ContentReader contents(database_, "other");
    copy_exchanges(database_, contents, "other.exchanges", last_unit_, texts_);
  }
  database_.execute("COMMIT; DETACH other");
  last_unit_ = highest_unit(database_);
}

void Recorder::copy_from(const std::filesystem::path& other,
                         const std::vector<std::string>& platforms,
                         const std::string& without_steps) {
  // Scores are gathered on the reference but are about another platform, and travel with that.
  const std::string chosen = "/" + join(platforms, "/") + "/";
  with_attached(other, [&] {
    for (const char* sql :
         {"INSERT INTO units SELECT id + ?1, platform, key, began, ended FROM other.units WHERE"
          " instr(?2, '/' || platform || '/') OR id IN (SELECT unit FROM other.records WHERE"
          " instr(?2, '/' || platform || '/'))",
          "INSERT INTO records SELECT NULL, unit + ?1, platform, kind, body FROM other.records"
          " WHERE instr(?2, '/' || platform || '/') ORDER BY id"}) {
      database_.prepare(sql).bind({last_unit_.load(), chosen}).step();
    }
    database_
        .prepare(
            "DELETE FROM main.records WHERE unit > ? AND platform = ?"
            " AND kind IN ('load_step', 'round')")
        .bind({last_unit_.load(), without_steps})
        .step();
  });
}

void Recorder::copy_steps(const std::filesystem::path& other, const std::string& platform,
                          const std::string& name) {
  with_attached(other, [&] {
    for (const char* sql :
         {"INSERT INTO units SELECT id + ?1, ?3, key, began, ended FROM other.units WHERE id IN"
          " (SELECT unit FROM other.records WHERE platform = ?2 AND kind IN ('load_step', "
          "'round'))",
          "INSERT INTO records SELECT NULL, unit + ?1, ?3, kind, body FROM other.records"
          " WHERE platform = ?2 AND kind IN ('load_step', 'round') ORDER BY id"}) {
      database_.prepare(sql).bind({last_unit_.load(), platform, name}).step();
    }
  });
}

}  // namespace shakedown
