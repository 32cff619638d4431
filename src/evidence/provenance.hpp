// What a platform was made of, and what a run keeps so that it can stand in for a reference.
#pragma once

#include <string>
#include <vector>

#include "evidence/answer.hpp"
#include "evidence/load.hpp"

namespace shakedown {

enum class Facet { version, setting, launch, environment, patch };
constexpr auto names_of(Facet /*tag*/) {
  return std::to_array<std::string_view>({"version", "setting", "launch", "environment", "patch"});
}

struct Trait {
  Facet facet = Facet::version;
  std::string name;
  std::string value;    // Secrets are masked.
  bool stated = false;  // The plan says so, and nothing was asked.
  bool failed = false;  // Its command failed, and `value` says how.
};

// The traits that neither the plan nor the profile holds.
struct Provenance {
  std::vector<Trait> traits;
};

// Where a stored reference's evidence came from.
struct EarlierRun {
  std::string name;
  std::string platform;
  Instant began;
  bool quick = false;
  std::vector<std::string> others;  // That run's other measured platforms.
};

// A prompt of the correctness stage asked again, alone and with logprobs. It is judged in no run
// of its own: a later one scores its answers by it.
struct KeptAnswer {
  Answer answer;
};

// One of several like steps at one load. Their scatter is the noise that a difference must exceed.
struct Round : LoadStep {};

}  // namespace shakedown
