#include "measure/client_health.hpp"

#include "base/units.hpp"

namespace shakedown {

std::optional<ClientProblem> client_problem(const ClientHealth& health,
                                            std::optional<double> /*median_ttft_s*/) {
  if (health.cpu <= 0.85) return std::nullopt;
  return ClientProblem{"shakedown took " + format_share(health.cpu) + " of a core",
                       "Run shakedown on a faster or less busy host."};
}

}  // namespace shakedown
