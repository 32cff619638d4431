#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"

namespace shakedown {

// What the user would read if `action` throws UsageError; empty if it doesn't.
inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return std::string(error.what()) + "\n" + error.fix;
  }
  return "";
}

}  // namespace shakedown
