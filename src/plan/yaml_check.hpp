#pragma once

#include <string>

namespace shakedown {

// Throws UsageError for text that is not YAML, or is past the limits in docs/limits.md. An alias
// counts as all that it stands for, so whoever reads the tree afterwards does bounded work.
void check_yaml(const std::string& yaml, const std::string& file);

}  // namespace shakedown
