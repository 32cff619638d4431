// A platform that is up.
#pragma once

#include <memory>

#include "evidence/profile.hpp"
#include "io/endpoint.hpp"
#include "io/process.hpp"

namespace shakedown {

struct Server {
  Platform platform;
  bool shared = false;  // Others may be using it: little load, and no risky probe.
  Profile profile;
  Endpoint endpoint;
  std::unique_ptr<Process> process;  // Null unless shakedown launched it.
};

}  // namespace shakedown
