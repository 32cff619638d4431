#pragma once

#include <string>

namespace boost::json {
class value;
}

namespace shakedown {

// On one line, with numbers as people write them and only valid UTF-8.
std::string json_line(const boost::json::value& value);

}  // namespace shakedown
