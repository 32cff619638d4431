#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "workload/prompt.hpp"

namespace shakedown {

// Gives the bytes of a file that a row names, or throws UsageError.
using ReadFile = std::function<std::string(const std::string& path, const std::string& where)>;

// One JSON row as a prompt. Throws UsageError, naming `where`.
Prompt read_row(std::string_view row, const std::string& where, const ReadFile& read_file);

}  // namespace shakedown
