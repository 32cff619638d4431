// Which platform is visited when, and for which stage.
#pragma once

#include "runner/fleet.hpp"
#include "runner/pilot/stored_reference.hpp"

namespace shakedown {

struct Run {
  Journal& journal;
  Fleet& fleet;
  correctness::RowPool pool;
  std::optional<StoredReference> stored;
  std::vector<std::string> platforms;  // Also those without a server.
  bool keeps_going = false;            // A candidate that fails its smoke test gets the rest too.
  std::function<void(const Evidence&)> on_progress;

  [[nodiscard]] const Plan& plan() const { return journal.plan(); }
  [[nodiscard]] bool is_due(const std::string& name, Stage stage) const {
    return selected(plan(), stage) && !journal.evidence.of(name).finished.contains(stage);
  }
  [[nodiscard]] bool can_score() const {
    return stored ||
           (has_item(fleet.names(), plan().reference) && !fleet.is_down(plan().reference));
  }
};

// Runs every selected stage that the journal does not hold as finished.
void run_stages(Run& run);

// Tries what is cheap and would fail a candidate outright: required features, tool calls, and a few
// prompts at batch size 1.
void smoke_test(Run& run, const Platform& platform);
// Whether it has failed such a check, so that the run spends no more on it.
bool is_ruled_out(const Run& run, const Platform& platform);

// Has the reference score the answers that await it, and give its controls.
void score_all(Run& run);

// Sends the requests that a candidate's sample of real traffic lacks, and picks answers to score.
// Returns whether it picked any.
bool gather_traffic(Run& run, const Platform& platform, bool at_once);

// Sends and screens mixed traffic with no reference, for a later run to compare its rates with.
void keep_traffic(Run& run, const Platform& platform);

// Sends a few requests with tools before any load, since a server that parses no call wastes it.
void look_at_tools(Run& run, const Platform& platform);

}  // namespace shakedown
