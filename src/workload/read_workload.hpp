#pragma once

#include <string>
#include <string_view>

#include "workload/read_row.hpp"
#include "workload/workload.hpp"

namespace shakedown {

// JSON Lines, a JSON array, or one prompt a line. A broken row is refused, never dropped.
Workload read_workload(std::string_view bytes, const std::string& file, const ReadFile& read_file);

}  // namespace shakedown
