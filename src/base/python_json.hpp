// Python's json module writes NaN, Infinity and -Infinity, which JSON lacks.
#pragma once

#include <string>
#include <string_view>

namespace shakedown {

// `quoted` keeps the word as a string, for a reader to which a NaN is news.
enum class NotFinite { null, quoted };

// Strings stay as they are, whatever they hold.
std::string mend_python_json(std::string_view text, NotFinite as = NotFinite::null);

}  // namespace shakedown
