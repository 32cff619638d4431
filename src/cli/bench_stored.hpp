// `bench` runs on disk. Everything throws UsageError.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/bench_output.hpp"

namespace shakedown {

// Whether the directory holds a `bench` run, one shard, or the shards of several ranks.
bool holds_bench(const std::filesystem::path& folder);

// Summarizes it again and rewrites its result.json. Returns the exit code that `bench` would.
int judge_bench(const std::filesystem::path& folder);

// Joins the shards in these directories. `files` gives the places for the result of the run.
int merge_bench(const std::vector<std::string>& folders,
                const std::function<std::vector<BenchResultFile>(const BenchRun&)>& files);

}  // namespace shakedown
