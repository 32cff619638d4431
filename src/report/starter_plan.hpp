// The plan that `shakedown init` writes.
#pragma once

#include <string>
#include <vector>

#include "evidence/profile.hpp"
#include "plan/plan.hpp"

namespace shakedown {

struct SeenServer {
  Platform platform;
  Profile profile;
};

struct Starter {
  std::string name;
  std::string reference;  // Empty if there is none.
  std::string workload;   // From the plan's folder. Empty for the built-in prompts.
  std::string schema;     // The schema's file, from there too. Empty for none.
  std::vector<SeenServer> servers;
};

// It runs as it is. Every setting that is commented out stays valid once its "# " is taken away.
std::string starter_plan(const Starter& starter);

}  // namespace shakedown
