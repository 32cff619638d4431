#pragma once

#include "evidence/evidence.hpp"

namespace shakedown {

// Gives a function that judges the evidence so far, announces each finding once it is decided, and
// keeps report.html current. It skips calls, so that it takes under a twentieth of the run's time.
std::function<void(const Evidence&)> interim_reporter(std::filesystem::path folder);

}  // namespace shakedown
