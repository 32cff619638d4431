#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/performance.hpp"

namespace shakedown {
namespace {

// All requirements are judged at one concurrency: the best, or where none is good, the lowest.
const Rung* judged_rung(const Ladder& ladder) {
  if (const Rung* best = best_rung(ladder.rungs)) return best;
  return ladder.rungs.empty() ? nullptr : &ladder.rungs.front();
}

Finding load_finding(std::string check, std::string unit) {
  return {.stage = Stage::performance,
          .check = std::move(check),
          .area = Area::scalability,
          .summary = "no request was measured",
          .next_step = "Run the performance stage with a workload that the server can answer.",
          .unit = std::move(unit)};
}

void take_standing(Finding& finding, const Rung& rung, const Standing& standing) {
  finding.status = standing.status;
  finding.figure = standing.figure;
  finding.limit = standing.limit;
  finding.samples = standing.samples;
  finding.steps = {rung.measure.streams};
  finding.next_step.clear();
}

void explain_undecided(Finding& finding, const Standing& standing, const Ladder& ladder) {
  finding.summary +=
      standing.samples < standing.samples_needed
          ? fmt::format("; {} cannot show it, it takes {}", counted(standing.samples, "request"),
                        standing.samples_needed)
          : fmt::format("; {} put it too near the limit to tell",
                        counted(standing.samples, "request"));
  if (ladder.shared) {
    finding.next_step = "If nobody else uses this server, set `dedicated: true`.";
  } else if (ladder.plan.quick) {
    finding.next_step = "Run without --quick, which sends more requests.";
  } else {
    finding.next_step =
        "Run again with shorter answers, or with a limit that takes fewer requests.";
  }
}

void blame_client(Finding& finding, const Rung& rung) {
  finding.status = Status::inconclusive;
  finding.summary += fmt::format("; shakedown took {} of a core and was itself the bottleneck",
                                 format_share(rung.measure.client_cpu));
  finding.next_step = "Run shakedown on a faster or less busy host.";
}

Finding latency_finding(const Ladder& ladder, const Rung* rung, std::size_t place) {
  const LatencyLimit& limit = ladder.plan.requirements.latencies[place];
  Finding finding = load_finding(name_of(limit), "s");
  finding.limit = to_seconds(limit.limit);
  if (rung == nullptr || rung->measure.requests == 0) return finding;
  const Standing& standing = rung->latencies[place];
  take_standing(finding, *rung, standing);
  const bool first = limit.latency == Latency::ttft;
  const std::string_view what = first ? "time to first token" : "time per output token";
  if (!standing.figure) {
    const bool counts = first || rung->measure.mean_output_tokens;
    finding.summary = fmt::format(
        "no {} could be measured: {}", what,
        counts ? "replies did not arrive piece by piece" : "the server does not count its tokens");
    finding.next_step = counts ? "Turn streaming on in the server, and buffering off in any proxy."
                               : "Have the server report `usage` in its streams.";
    return finding;
  }
  const double value = standing.figure->value;
  finding.summary =
      fmt::format("p{} {} is {} at {}, limit {}", limit.percentile, what,
                  std::isinf(value) ? "unbounded, since requests failed," : format_seconds(value),
                  counted(rung->measure.streams, "stream"), format_seconds(standing.limit));
  if (rung->client_bound) {
    blame_client(finding, *rung);
  } else if (finding.status == Status::inconclusive) {
    explain_undecided(finding, standing, ladder);
  } else if (finding.status == Status::fail) {
    const bool alone = rung->measure.streams == 1;
    finding.summary += alone ? "; it is too slow even alone" : "; no lighter load was tried";
    finding.next_step = alone
                            ? "More replicas won't help: speed up one request, or relax the limit."
                            : "Add lower values to workload.concurrency, or relax the limit.";
  }
  return finding;
}

Finding death_finding(const LoadStep& step, const Outage& death) {
  Finding finding = load_finding("errors", "share");
  finding.status = Status::fail;
  finding.summary = fmt::format("the server stopped generating under {}: {}",
                                counted(step.streams, "stream"), death.cause);
  finding.next_step = "Read the server's log. An overloaded server must queue or refuse, not die.";
  finding.samples = static_cast<int>(step.timings.size());
  finding.steps = {step.streams};
  finding.log = death.log_tail;
  return finding;
}

Finding errors_finding(const Ladder& ladder, const Rung* rung) {
  for (const LoadStep& step : ladder.steps) {
    if (step.death) return death_finding(step, *step.death);
  }
  Finding finding = load_finding("errors", "share");
  if (rung == nullptr || !rung->errors.figure) return finding;
  const Standing& standing = rung->errors;
  const LoadMeasure& measure = rung->measure;
  take_standing(finding, *rung, standing);
  const auto failed = std::lround(rung->errors.figure->value * standing.samples);
  finding.summary =
      fmt::format("{} of {} failed at {}", failed, counted(standing.samples, "request"),
                  counted(measure.streams, "stream"));
  if (failed > 0)
    finding.summary += " (" + commonest_failure(ladder.steps, 1, measure.streams) + ")";
  const Requirements& asked = ladder.plan.requirements;
  if (asked.errors) finding.summary += ", limit " + format_share(*asked.errors);
  const bool only_busy = measure.failed > 0 && measure.shed == measure.failed;
  if (finding.status == Status::fail && only_busy && (measure.streams > 1 || ladder.shared)) {
    finding.status = Status::inconclusive;
    finding.summary += "; even the lightest step was past its capacity";
    finding.next_step = "Add lower values to workload.concurrency, or lift the rate limit.";
  } else if (finding.status == Status::fail) {
    finding.next_step = "Look for these errors in the server's log.";
  } else if (finding.status == Status::inconclusive) {
    explain_undecided(finding, standing, ladder);
  } else if (!asked.errors && asked.latencies.empty()) {
    finding.summary += "; no latency or error limit was asked";
  }
  return finding;
}

}  // namespace

std::string commonest_failure(const std::vector<LoadStep>& steps, int fewest, int most) {
  std::map<std::string, int> counts;
  for (const LoadStep& step : steps) {
    if (step.streams < fewest || step.streams > most) continue;
    for (const Timing& timing : step.timings) {
      if (!timing.outcome.ok())
        ++counts[std::string(whole_characters(describe(timing.outcome), 200))];
    }
  }
  const auto top =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return top == counts.end() ? "" : top->first;
}

std::vector<Finding> load_findings(const Ladder& ladder) {
  const Rung* rung = judged_rung(ladder);
  std::vector<Finding> findings;
  for (std::size_t place = 0; place < ladder.plan.requirements.latencies.size(); ++place)
    findings.push_back(latency_finding(ladder, rung, place));
  findings.push_back(errors_finding(ladder, rung));
  return findings;
}

}  // namespace shakedown
