// What the load is made of, beside or instead of a file's rows.
#pragma once

#include <string>

namespace shakedown {

struct TrafficSettings {
  std::string session_header;  // Carries a conversation's id, for a router. Empty for none.
};

}  // namespace shakedown
