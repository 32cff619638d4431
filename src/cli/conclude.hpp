// Ends a command with the verdict.
#pragma once

#include "evidence/evidence.hpp"

namespace shakedown {

constexpr std::string_view live_run_note =
    "The run was still going when this was written, so these are only its findings so far.";

// Judges, writes result.json and the reports, and prints the verdict. Returns the exit code.
int conclude(const std::filesystem::path& folder, const Evidence& evidence);
// Like `conclude`, but without prompts and answers, into a folder that holds nothing else.
int conclude_for_sharing(const std::filesystem::path& out, const Evidence& evidence,
                         bool with_prices);

// The help text for the exit codes of a command that ends with a verdict.
std::string verdict_exit_codes();

}  // namespace shakedown
