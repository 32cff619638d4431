// The evidence file's tables. docs/results.md describes them for other tools.
#pragma once

#include <filesystem>

#include "store/sqlite.hpp"

namespace shakedown {

constexpr int evidence_format = 1;
constexpr const char* evidence_file = "evidence.sqlite";

void create_tables(Database& database);

// Throws UsageError unless `folder` holds evidence in a format that this version reads.
Database open_evidence(const std::filesystem::path& folder, bool writable);

}  // namespace shakedown
