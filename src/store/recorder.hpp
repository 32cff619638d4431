// A run's evidence is one SQLite file, from which it can be judged again without any server. It
// holds the plan, the units of work, each unit's records as JSON, and a row for every HTTP exchange
// (format.hpp). The Recorder writes on a thread of its own, so that the disk delays no request.
// load.hpp reads the records of finished units only, so a killed run leaves consistent evidence.
// codec.hpp converts records by their member lists, whose names are the file format,
// and masks keys as it encodes. Timings are plain columns, which judging reads without unpacking
// any body. texts.hpp compresses each body against a similar earlier one, since a load repeats its
// prompts. shareable.cpp lists the members that may leave the site, and masks all other text.
#pragma once

#include <condition_variable>
#include <exception>
#include <thread>

#include "evidence/evidence.hpp"
#include "io/descriptor.hpp"
#include "store/texts.hpp"

namespace shakedown {

// A record, and the platform that it is about.
struct Entry {
  std::string platform;
  Record record;
};

// Whether a Recorder, in any process, has the run open.
bool is_being_recorded(const std::filesystem::path& folder);

// Any thread may call it. A failure to write is thrown from the next call.
class Recorder {
 public:
  // Makes the directory and an empty run in it. Throws UsageError rather than overwrite one.
  static void create(const std::filesystem::path& folder, const RunHeader& header);

  // Throws UsageError if another process is writing to the run.
  explicit Recorder(const std::filesystem::path& folder);
  ~Recorder();

  std::int64_t begin_unit(const std::string& platform, const std::string& key);
  void keep(std::int64_t unit, Exchange exchange);
  // Stores the unit's records. Only now does the unit count as evidence.
  void finish_unit(std::int64_t unit, std::vector<Entry> entries);
  // Marks the units as unfinished, in one transaction, so that they no longer count as evidence.
  void withdraw_units(std::vector<std::int64_t> units);
  void replace_header(const RunHeader& header);
  // Copies the other run's units on these platforms, with their records and exchanges. One
  // platform's load steps may be left out, so that it doesn't get two load sweeps.
  void copy_from(const std::filesystem::path& other, const std::vector<std::string>& platforms,
                 const std::string& without_steps = "");
  // Copies one platform's load steps and rounds, with their exchanges, under another name.
  void copy_steps(const std::filesystem::path& other, const std::string& platform,
                  const std::string& name);
  void flush();

 private:
  // `bytes` is the memory that the job holds.
  void enqueue(std::function<void()> job, std::size_t bytes = 0);
  void insert(std::int64_t unit, const Exchange& kept);
  // Runs `copy` in one transaction, with the other run attached as `other`.
  void with_attached(const std::filesystem::path& other, const std::function<void()>& copy);
  void write_until(const std::stop_token& stop);
  void commit_queue();

  Descriptor lock_;
  Database database_;
  Statement insert_exchange_;
  TextWriter texts_;
  std::mutex database_mutex_;
  std::mutex queue_mutex_;
  std::condition_variable_any wake_;
  std::vector<std::function<void()>> queue_;
  std::size_t queued_bytes_ = 0;
  std::exception_ptr failure_;
  std::atomic<std::int64_t> last_unit_;
  std::jthread writer_;
};

}  // namespace shakedown
