// Cost ranks platforms. It adds figures and notes, and never a finding.
#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cost/rental.hpp"
#include "judge/performance.hpp"

namespace shakedown {
namespace {

constexpr Metric replicas_metric{"replicas_for_demand", "Replicas for the demand", "replicas",
                                 "Peak demand over one replica's capacity, rounded up."};
constexpr Metric cost_metric{"cost_per_million_output_tokens", "Cost per million output tokens",
                             "per 1M tokens",
                             "The stated rental price over the output tokens that it buys."};

// A capacity that is a lower bound makes these upper bounds.
std::string inverted(const std::string& caveat) {
  return replace_all(caveat, "at least", "at most");
}

// Only one replica was measured; that more of them add up is an assumption.
Basis basis_of_fleet(double replicas) { return replicas > 1 ? Basis::projected : Basis::measured; }

std::optional<Figure> cost_figure(const Plan& plan, const Replica& replica) {
  const std::optional<double>& demand = plan.workload.demand;
  const std::optional<double>& utilization = plan.economics.utilization;
  const auto cost = demand ? cost_per_million_for_demand(replica, *demand, utilization.value_or(1))
                           : cost_per_million_at_capacity(replica);
  if (!cost) return std::nullopt;
  if (!demand) {
    return Figure{cost_metric, *cost, Basis::measured,
                  fmt::format("one replica always at capacity, since workload.demand is not set{}",
                              utilization ? ", so utilization is not applied" : "")};
  }
  const double replicas = replicas_for(*demand, replica.requests_per_s);
  return Figure{
      cost_metric, *cost, basis_of_fleet(replicas),
      fmt::format("{} at {}", counted(static_cast<std::int64_t>(replicas), "replica"),
                  utilization ? format_share(*utilization) + " of peak demand"
                              : "peak demand all day, since economics.utilization is not set")};
}

}  // namespace

void add_cost_figures(const Plan& plan, const Platform& platform, const Capacity& capacity,
                      const std::string& caveat, PlatformResult& result) {
  const double rate = capacity.requests_per_s.value;
  if (plan.workload.demand) {
    const double replicas = replicas_for(*plan.workload.demand, rate);
    result.figures.push_back({replicas_metric, replicas,
                              std::max(capacity.basis, basis_of_fleet(replicas)),
                              inverted(caveat)});
  }
  if (!platform.rental_per_hour) return;
  if (!capacity.tokens_per_request) {
    result.notes.emplace_back("Cost was not measured: the server does not count its tokens.");
    return;
  }
  auto figure =
      cost_figure(plan, {rate, rate * *capacity.tokens_per_request, *platform.rental_per_hour});
  if (!figure) return;
  figure->basis = std::max(figure->basis, capacity.basis);
  if (!caveat.empty()) figure->note += "; " + inverted(caveat);
  result.figures.push_back(std::move(*figure));
}

}  // namespace shakedown
