#pragma once

#include <string>
#include <string_view>

namespace shakedown {

// Throws UsageError for a schema that is broken, or whose keywords the validator would ignore.
void check_schema(std::string_view schema, const std::string& where);

// Whether `text` is JSON, and fits a schema that passed check_schema.
bool fits_schema(std::string_view text, std::string_view schema);

}  // namespace shakedown
