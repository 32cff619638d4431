// The evidence file's tables. docs/results.md describes them for other tools.
#pragma once

#include <filesystem>

#include "store/sqlite.hpp"

namespace shakedown {

constexpr int evidence_format = 1;
constexpr const char* evidence_file = "evidence.sqlite";

// What a Timing is made of. The index holds them too, so judging reads no request or reply.
constexpr const char* timing_columns =
    "row, due, sent, ended, ending, status, error, prompt_tokens, output_tokens, cached_tokens,"
    " first_chunk_tokens, answered, session, turn, tenant, stated_input, forced_output, chunks,"
    " first_chunk, last_chunk, longest_gap";
// The rest of an exchange, in the table's order.
constexpr const char* content_columns = "deltas, headers, route, request, reply";

void create_tables(Database& database);

// Throws UsageError unless `folder` holds evidence in a format that this version reads.
Database open_evidence(const std::filesystem::path& folder, bool writable);

}  // namespace shakedown
