#include "base/json_line.hpp"

#include "base/json.hpp"

namespace shakedown {

std::string json_line(const json::value& value) {
  // Line breaks inside strings are escaped, so each one here starts an indentation.
  std::string line;
  bool indenting = false;
  for (const char letter : pretty_json(value)) {
    if (letter == '\n' && line.ends_with(',')) line += ' ';
    indenting = letter == '\n' || (indenting && letter == ' ');
    if (!indenting) line += letter;
  }
  return line;
}

}  // namespace shakedown
