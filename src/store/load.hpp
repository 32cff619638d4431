#pragma once

#include <filesystem>

#include "evidence/evidence.hpp"

namespace shakedown {

// The records of every finished unit of work. Throws UsageError.
Evidence load_evidence(const std::filesystem::path& folder);

}  // namespace shakedown
