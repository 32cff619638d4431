// What of a run may go to somebody else. One list names the stored members that may; every other
// text is replaced before a sentence can quote it. So a member that is added later stays private.
#pragma once

#include <string>

#include "evidence/evidence.hpp"

namespace shakedown {

// It keeps the answers and the agent's output, which the verdict needs; see base/quote.hpp.
Evidence shareable(Evidence evidence);

// Only switches and small numbers.
std::string shareable_setting(const std::string& value);
// A JSON object with its fields' names, and only the values of well-known sampling settings.
std::string shareable_body(const std::string& extra_body);

}  // namespace shakedown
