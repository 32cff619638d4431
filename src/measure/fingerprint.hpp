// Whether two fingerprints are of one deployment. Honest engines don't repeat themselves exactly,
// so the two are held against how far the steadier of them differs from itself.
#pragma once

#include <string>
#include <vector>

#include "evidence/evidence.hpp"

namespace shakedown {

std::vector<Case> fingerprint_cases();

// Each says how they differ, or is empty.
std::string change_in_answers(const Fingerprint& before, const Fingerprint& now);
std::string change_in_speed(const Fingerprint& before, const Fingerprint& now);
std::string change_in_profile(const Profile& before, const Profile& now);

// Whether stored load figures rest on its speed. A shared or hosted server's comes and goes with
// its other users.
bool vouches_for_speed(const Plan& plan, const Platform& platform, const PlatformEvidence& own);

}  // namespace shakedown
