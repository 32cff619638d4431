// What is recorded of a workload.
#pragma once

#include <string>
#include <vector>

namespace shakedown {

struct WorkloadFacts {
  std::string name;    // Empty for the built-in prompts.
  std::string digest;  // Of the prompts as read, so that a copy of the file matches.
  int rows = 0;
  // Distinct rows of each kind.
  int text_rows = 0;
  int image_rows = 0;
  int task_rows = 0;
  bool chat_only = false;
  std::vector<std::string> tenants;  // Their names, by `Session::tenant`; empty if it has none.
};

}  // namespace shakedown
