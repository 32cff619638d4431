#include "run/merge.hpp"

#include <memory>

#include "cli/command.hpp"
#include "cli/conclude.hpp"
#include "store/load.hpp"

namespace shakedown {

Subcommand merge_command() {
  const auto folders = std::make_shared<std::vector<std::string>>();
  const auto out = std::make_shared<std::string>();
  return {"merge",
          "Join runs of one workload on different platforms, and judge them together",
          "  shakedown merge runs/h100 runs/ascend --out runs/both",
          {{"DIR", "", "The runs' directories", folders.get(), true},
           {"--out", "DIR", "A new directory for the joined run", out.get(), true}},
          [folders, out] {
            merge_runs(*folders, *out);
            return conclude(*out, load_evidence(*out));
          }};
}

}  // namespace shakedown
