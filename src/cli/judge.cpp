#include <memory>

#include "base/error.hpp"
#include "cli/bench_stored.hpp"
#include "cli/command.hpp"
#include "cli/conclude.hpp"
#include "cli/terms.hpp"
#include "store/load.hpp"

namespace shakedown {

Subcommand judge_command() {
  const auto folder = std::make_shared<std::string>();
  const auto plan = std::make_shared<std::string>();
  return {"judge",
          "Judge a stored run again, with no server, and rewrite its result and report",
          "  shakedown judge runs/pilot\n  shakedown judge runs/pilot --plan new-prices.yaml",
          {{"DIR", "", "The run's directory", folder.get(), true},
           {"--plan", "PLAN", "Take requirements, demand and prices from this plan", plan.get()}},
          [folder, plan] {
            if (holds_bench(*folder) && !plan->empty())
              throw UsageError("--plan", "this is a run of `bench`, which has no plan",
                               "Leave it out.");
            if (holds_bench(*folder)) return judge_bench(*folder);
            Evidence evidence = load_evidence(*folder);
            if (!plan->empty()) take_terms(*plan, evidence.run);
            return conclude(*folder, evidence);
          }};
}

}  // namespace shakedown
