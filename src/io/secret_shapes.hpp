// The ways in which people spell out a secret in a command, a URL or a setting.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shakedown {

// Of a variable, header, field or flag.
bool sounds_secret(std::string_view name);

struct SpelledSecret {
  std::string lead;  // What stands just before it, such as "--api-key ".
  std::string secret;
};

// What a shell would fill in, such as $KEY, is not spelled out.
std::vector<SpelledSecret> secrets_spelled_in(std::string_view text);

}  // namespace shakedown
