#include "cli/bench_stored.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "store/format.hpp"
#include "store/load.hpp"

namespace shakedown {
namespace {

bool has_evidence(const std::filesystem::path& folder) {
  std::error_code missing;
  return std::filesystem::exists(folder / evidence_file, missing);
}

// The directory itself, or else the ranks' directories in it, or in its `ranks-*`.
std::vector<std::filesystem::path> shards_in(const std::filesystem::path& folder) {
  if (has_evidence(folder)) return {folder};
  std::vector<std::filesystem::path> shards;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("rank-") && has_evidence(entry)) shards.push_back(entry);
    if (!name.starts_with("ranks-") || entry.is_symlink()) continue;
    for (const std::filesystem::path& shard : shards_in(entry)) shards.push_back(shard);
  }
  std::ranges::sort(shards);
  return shards;
}

bool is_bench_evidence(const std::filesystem::path& folder) {
  const std::vector<StoredUnit> units = stored_units(folder);
  return !units.empty() && units.front().platform == "bench" && units.front().key == "warm-up";
}

BenchShard load_shard(const std::filesystem::path& folder) {
  if (!is_bench_evidence(folder)) {
    throw UsageError(folder, "this is a pilot's run, not a shard of `bench`",
                     "Merge runs with runs, and shards with shards.");
  }
  const Evidence evidence = load_evidence(folder, Timings::left_out);
  const std::vector<BenchRun>& runs = evidence.of("bench").benches;
  if (runs.empty()) {
    throw UsageError(folder, "this `bench` is unfinished: it is still running, or was killed",
                     "Wait for it, or run it again.");
  }
  return {folder, runs.front()};
}

int conclude_shards(const std::vector<BenchShard>& shards,
                    const std::vector<BenchResultFile>& files) {
  std::vector<BenchRun> ranks;
  for (const BenchShard& shard : shards) ranks.push_back(shard.run);
  const BenchRun& first = shards.front().run;
  BenchTally tally(first);
  BenchDetails details(first);
  std::vector<Instant> sent;
  std::vector<Instant> ended;
  const Instant start = common_start(ranks);
  for (const auto& [folder, run] : shards) {
    const Duration ahead = clock_correction(run, first);
    std::int64_t found = 0;
    for_each_exchange(folder, run.unit, [&](const Exchange& exchange) {
      ++found;
      tally.add(exchange, start + ahead);
      details.add(exchange, start + ahead);
      if (shards.size() == 1 || exchange.outcome.status == 0) return;
      sent.push_back(exchange.sent - ahead);
      ended.push_back(exchange.ended - ahead);
    });
    if (found != run.ended)
      throw UsageError(folder, "some of its requests are missing", "Use an undamaged copy.");
  }
  const int peak =
      shards.size() == 1 ? first.peak_open : peak_overlap(std::move(sent), std::move(ended));
  return conclude_bench(summarize_bench(std::move(ranks), tally, peak), details, files);
}

}  // namespace

bool holds_bench(const std::filesystem::path& folder) {
  const std::vector<std::filesystem::path> shards = shards_in(folder);
  return !shards.empty() && is_bench_evidence(shards.front());
}

int judge_bench(const std::filesystem::path& folder) {
  const std::vector<BenchResultFile> files{{folder / "result.json"}};
  check_writable(files.front().path, "");
  if (has_evidence(folder)) return conclude_shards({load_shard(folder)}, files);
  return merge_bench({folder}, [&](const BenchRun& /*run*/) { return files; });
}

int merge_bench(const std::vector<std::string>& folders,
                const std::function<std::vector<BenchResultFile>(const BenchRun&)>& files) {
  std::vector<BenchShard> shards;
  for (const std::string& folder : folders) {
    const std::vector<std::filesystem::path> found = shards_in(folder);
    if (found.empty())
      throw UsageError(folder, "there is no shard here", "Name a directory that `bench` wrote.");
    for (const std::filesystem::path& shard : found) shards.push_back(load_shard(shard));
  }
  check_shards(shards);
  return conclude_shards(shards, files(shards.front().run));
}

}  // namespace shakedown
