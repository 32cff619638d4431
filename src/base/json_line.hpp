#pragma once

#include <string>

namespace boost::json {
class value;
}

namespace shakedown {

// On one line and in valid UTF-8, as Python writes it: a float keeps its ".0", since typed readers
// go by that. What is not a finite number becomes null.
std::string json_line(const boost::json::value& value);

}  // namespace shakedown
