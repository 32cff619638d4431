// Looks for a smaller reproducer. A step is kept only if it is seen to show the fault.
#pragma once

#include <functional>
#include <string>

#include "replay/attempt.hpp"

namespace shakedown {

// It is moved and never copied, since the exhibits point into the volleys.
struct Shrunk {
  Volleys volleys;  // Empty if nothing smaller showed the fault.
  Attempted attempted;
  std::string note;
};

// Why this replay can't be shrunk; empty if it can.
std::string obstacle_to_shrinking(const Rig& rig, const Attempted& whole);

Shrunk shrink(const Rig& rig);

// The least size from `low` up at which it shows, to within one part in `grain`, given that it does
// at `high`. Each size that shows is smaller than the one that showed before.
int least_size(int low, int high, int grain, const std::function<bool(int)>& shows);

// Keeps the last `bytes` of each text in the request, where a prompt has its question.
Shot with_shorter_texts(Shot shot, std::size_t bytes);

}  // namespace shakedown
