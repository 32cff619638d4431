// A replay resends the requests behind a failed finding, and says whether the fault still shows, is
// gone, or can't be told. Not seeing it is not enough for "gone": the sample must be large enough
// to have shown the fault at the size that it had in the run.
// reproducer.hpp finds the requests and the kind of fault, and batch.hpp loads them from the store.
// target.hpp chooses the server; a run may come from anyone, so its URL gets no key. attempt.hpp
// sends rounds through send.hpp, has them scored by rescore.hpp, and stops once rulings/ decides.
// Probes and drills react to replies, so they are run again instead. rejection.hpp makes a rejected
// set of toggles look like a failed run. shrink.hpp then looks for the fewest and shortest requests
// that still fail, and bug_report.hpp writes them to a folder with a curl script for the vendor.
#pragma once

#include "replay/batch.hpp"
#include "verdict/result.hpp"

namespace shakedown::replay {

enum class FaultKind {
  // These are judged by the reference's scores.
  drift,
  wild_tokens,
  logprobs,
  degeneration,
  sampler,
  traffic,
  parity,
  // These need no score.
  leak,
  task,
  thinking,
  failure,
  latency,
  regression,
  crash,
  never_generated,  // The server did not come up.
  // These run the stage's own code again.
  feature,
  drill,
  none
};

constexpr bool is_scored(FaultKind fault) { return fault <= FaultKind::parity; }

struct Reproducer {
  const StoredPlatform& stored;
  const Result& result;
  const PlatformResult& judged;
  Finding finding;
  std::string name;  // The finding's name on the command line.
  FaultKind fault = FaultKind::none;
  Batches batches;
  // What the server had been sent before, since it last started. It may be what broke it.
  std::vector<StoredUnit> history;
  std::string drill;
  std::string limitation;  // What no replay can do for this finding, in sentences.

  [[nodiscard]] const Evidence& run() const { return stored.run; }
  [[nodiscard]] const Plan& plan() const { return stored.run.plan(); }
};

Reproducer reproducer_of(const StoredPlatform& stored, const Result& result,
                         const PlatformResult& judged, const Finding& finding);

// The reference's answer to the same case, or null.
const Answer* control_of(const Evidence& run, const Case& asked);

// Whether an answer shows the fault of a finding that counts answers. Nothing where it can't tell
// for or against.
std::optional<bool> is_faulty(const Reproducer& reproducer, const StoredRequest& original,
                              const Answer& answer);

}  // namespace shakedown::replay
