#pragma once

#include <functional>
#include <string>

#include "plan/plan.hpp"

namespace shakedown {

// Where the plan came from, and what is known of the files around it.
struct PlanSource {
  std::string text;
  std::string file;
  std::string folder;
  std::function<bool(const std::string& path)> exists;
  // Throws UsageError, naming `where`.
  std::function<std::string(const std::string& path, const std::string& where)> read;
};

// Throws UsageError with the file, the line, the cause and the fix.
Plan read_plan(const PlanSource& source);

}  // namespace shakedown
