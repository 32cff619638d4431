// Ends a command with the verdict.
#pragma once

#include <filesystem>
#include <string>

#include "evidence/evidence.hpp"

namespace shakedown {

// Judges, writes result.json and the reports, and prints the verdict. Returns the exit code.
int conclude(const std::filesystem::path& folder, const Evidence& evidence);
// The same without prompts and answers, into a folder that holds nothing else.
int conclude_for_sharing(const std::filesystem::path& out, const Evidence& evidence,
                         bool with_prices);

// For the help of a command that ends so.
std::string verdict_exit_codes();

}  // namespace shakedown
