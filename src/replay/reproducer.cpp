#include "replay/reproducer.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "measure/drift.hpp"
#include "report/replay_line.hpp"

namespace shakedown {
namespace {

// For faults that are in every answer.
constexpr std::int64_t enough_cases = 64;

constexpr auto mishaps_by_check =
    std::to_array<std::pair<std::string_view, Mishap>>({{"wild_tokens", Mishap::wild_tokens},
                                                        {"logprob_agreement", Mishap::logprobs},
                                                        {"degeneration", Mishap::flaw},
                                                        {"sampler", Mishap::sampler},
                                                        {"prompt_parity", Mishap::parity},
                                                        {"leaks", Mishap::leak},
                                                        {"answered", Mishap::failure}});

Mishap correctness_mishap(const std::string& check) {
  if (from_name<Condition>(check)) return Mishap::drift;
  for (const auto& [name, mishap] : mishaps_by_check) {
    if (name == check) return mishap;
  }
  return check.starts_with("task_") ? Mishap::task : Mishap::none;
}

double divergence_in(const Volley& volley) {
  Answers answers;
  for (const Shot& shot : volley.shots) {
    if (shot.then.asked.condition != Condition::sampled) answers.push_back(&shot.then);
  }
  return divergence_of(answers).value();
}

void keep_most_divergent(Volleys& volleys) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < volleys.size(); ++i)
    ranked.emplace_back(-divergence_in(volleys[i]), i);
  std::ranges::sort(ranked);
  Volleys kept;
  for (const auto& [rank, place] : ranked) {
    if (rank < 0 && requests_in(kept) < enough_cases) kept.push_back(std::move(volleys[place]));
  }
  std::ranges::sort(kept, {}, &Volley::unit);
  volleys = std::move(kept);
}

bool tells_of(const Reproducer& reproducer, const Shot& shot) {
  const Finding& finding = reproducer.finding;
  switch (reproducer.mishap) {
    case Mishap::drift:
      return name_of(shot.then.asked.condition) == finding.check;
    case Mishap::sampler:
      return shot.then.asked.condition == Condition::sampled;
    case Mishap::parity:
      return finding.answers.empty() ? shot.then.number == 1
                                     : std::ranges::count(finding.answers, shot.then.number) > 0;
    case Mishap::logprobs:
      return true;
    default:
      return is_faulty(reproducer, shot, shot.then).value_or(false);
  }
}

// Whole batches, since an answer's neighbors may be what spoiled it.
void take_cases(Reproducer& reproducer) {
  reproducer.mishap = correctness_mishap(reproducer.finding.check);
  if (reproducer.mishap == Mishap::none) return;
  Volleys volleys = case_volleys(reproducer.stored);
  std::erase_if(volleys, [&](const Volley& volley) {
    return std::ranges::none_of(volley.shots,
                                [&](const Shot& shot) { return tells_of(reproducer, shot); });
  });
  if (reproducer.mishap == Mishap::logprobs) keep_most_divergent(volleys);
  reproducer.volleys = std::move(volleys);
}

bool is_regressed(const Reproducer& reproducer, const LoadStep& step) {
  return step.shape.closed() && step.purpose == Purpose::explore &&
         std::ranges::any_of(reproducer.judged.background.differences, [&](const Difference& row) {
           return row.status == Status::fail && row.streams == step.shape.streams;
         });
}

// The errors of lighter steps count toward a step's own.
bool adds_errors(const Reproducer& reproducer, std::size_t place) {
  const std::vector<LoadMeasure>& ladder = reproducer.judged.ladder;
  return std::ranges::any_of(reproducer.finding.steps, [&](int judged) {
    return ladder.at(place).failed > 0 && carries_workload(ladder[place].purpose) &&
           ladder[place].streams <= ladder.at(judged).streams;
  });
}

void take_steps(Reproducer& reproducer) {
  const Finding& finding = reproducer.finding;
  const std::vector<LoadStep>& steps = reproducer.stored.own().steps;
  const std::vector<StoredUnit> units = step_units(reproducer.stored);
  if (units.size() != steps.size()) return;
  const bool died = std::ranges::any_of(
      finding.steps, [&](int place) { return steps.at(place).death.has_value(); });
  reproducer.mishap = finding.check == "regression" ? Mishap::regression : Mishap::latency;
  if (finding.check == "errors") reproducer.mishap = died ? Mishap::death : Mishap::failure;
  for (std::size_t place = 0; place < steps.size(); ++place) {
    if (std::ranges::count(finding.steps, static_cast<int>(place)) > 0 ||
        (reproducer.mishap == Mishap::failure && adds_errors(reproducer, place)) ||
        (reproducer.mishap == Mishap::regression && is_regressed(reproducer, steps[place])))
      reproducer.volleys.push_back(volley_of(reproducer.stored, units[place]));
  }
}

void take_unit(Reproducer& reproducer, const std::string& key) {
  for (const StoredUnit& unit : reproducer.stored.units) {
    if (unit.key == key && unit.finished)
      reproducer.volleys.push_back(volley_of(reproducer.stored, unit));
  }
}

bool needs_process(const Reproducer& reproducer, const std::string& key) {
  return std::ranges::any_of(planned_drills(reproducer.plan(), reproducer.stored.platform),
                             [&](const PlannedDrill& drill) {
                               return touches_processes(drill.kind) &&
                                      key == "operations/" + drill.name;
                             });
}

std::string process_sentences(const std::string& drill) {
  return fmt::format(
      "The {} drill signals a process or runs a command, and a replay does neither. It only checks "
      "that the server answers rightly now, which can show a lasting fault, but never that it is "
      "gone. Do by hand what the drill did and then replay, or repeat the drill with `shakedown "
      "run PLAN --only operations`.",
      drill);
}

std::string drill_behind(const Reproducer& reproducer) {
  const std::string& check = reproducer.finding.check;
  if (check == "recovery") return "kill";
  if (check == "availability") return "soak";
  if (check != "health") return check;
  std::string name;
  for (const DrillRow& row : reproducer.judged.operations.drills) {
    if (row.lied_s && (name.empty() || !touches_processes(row.kind))) name = row.name;
  }
  return name;
}

void take_drill(Reproducer& reproducer) {
  const std::vector<Finding>& findings = reproducer.judged.findings;
  const auto alone = std::ranges::find(findings, "alone", &Finding::check);
  if (reproducer.finding.check == "canaries" && alone != findings.end() &&
      alone->status == Status::fail) {
    reproducer.finding = *alone;
    return take_cases(reproducer);
  }
  reproducer.mishap = Mishap::drill;
  reproducer.drill = drill_behind(reproducer);
  take_unit(reproducer, "operations/" + reproducer.drill);
  if (needs_process(reproducer, "operations/" + reproducer.drill))
    reproducer.beyond_reach = process_sentences(reproducer.drill);
}

bool sends_load(const StoredUnit& unit) {
  return std::ranges::any_of(std::array{"answers ", "performance/", "capability/", "operations/"},
                             [&](const char* start) { return unit.key.starts_with(start); });
}

void take_failed_units(Reproducer& reproducer) {
  reproducer.mishap = Mishap::failure;
  for (const StoredUnit& unit : reproducer.stored.units) {
    Volley volley = volley_of(reproducer.stored, unit);
    if (std::ranges::any_of(volley.shots,
                            [&](const Shot& shot) { return tells_of(reproducer, shot); }))
      reproducer.volleys.push_back(std::move(volley));
  }
}

void take_outage(Reproducer& reproducer) {
  const StoredPlatform& stored = reproducer.stored;
  if (!stored.own().outage->died) {
    reproducer.mishap = Mishap::silence;
    if (is_started(stored.platform)) {
      reproducer.beyond_reach =
          "The server did not come up, and a replay launches nothing. Try the launch with "
          "`shakedown run PLAN --quick --only capability`.";
    }
    return;
  }
  reproducer.mishap = Mishap::death;
  for (auto unit = stored.units.rbegin(); unit != stored.units.rend(); ++unit) {
    if (!sends_load(*unit)) continue;
    Volley volley = volley_of(stored, *unit);
    if (volley.shots.empty()) continue;
    reproducer.volleys.push_back(std::move(volley));
    if (!needs_process(reproducer, unit->key)) return;
    reproducer.mishap = Mishap::drill;
    reproducer.drill = unit->key.substr(unit->key.find('/') + 1);
    reproducer.beyond_reach = process_sentences(reproducer.drill);
    return;
  }
}

// Whether the server was, or had to be, started afresh after this unit.
bool ends_a_life(const Reproducer& reproducer, const StoredUnit& unit,
                 const std::vector<StoredUnit>& steps) {
  const PlatformEvidence& own = reproducer.stored.own();
  for (std::size_t place = 0; place < std::min(steps.size(), own.steps.size()); ++place) {
    if (steps[place].id == unit.id) return own.steps[place].death.has_value();
  }
  for (const auto& [feature, trial] : own.features) {
    if (unit.key == fmt::format("capability/{}", name_of(feature)))
      return trial.support == Support::crashed;
  }
  return needs_process(reproducer, unit.key) ||
         std::ranges::any_of(reproducer.judged.operations.drills, [&](const DrillRow& row) {
           return row.status == Status::fail && unit.key == "operations/" + row.name;
         });
}

void take_history(Reproducer& reproducer) {
  if (reproducer.volleys.empty() || !reproducer.beyond_reach.empty()) return;
  const std::vector<StoredUnit> steps = step_units(reproducer.stored);
  for (const StoredUnit& unit : reproducer.stored.units) {
    if (unit.id >= reproducer.volleys.back().unit) break;
    if (!sends_load(unit) || std::ranges::count(reproducer.volleys, unit.id, &Volley::unit) > 0)
      continue;
    reproducer.history.push_back(unit);
    if (ends_a_life(reproducer, unit, steps)) reproducer.history.clear();
  }
}

}  // namespace

Reproducer reproducer_of(const StoredPlatform& stored, const Result& result,
                         const PlatformResult& judged, const Finding& finding) {
  Reproducer reproducer{stored, result, judged};
  reproducer.finding = finding;
  reproducer.name = finding_name(finding);
  reproducer.beyond_reach = why_no_requests(stored.platform, finding);
  if (!reproducer.beyond_reach.empty()) return reproducer;
  if (finding.check == "availability" && stored.own().outage) {
    take_outage(reproducer);
  } else if (finding.stage == Stage::toggles) {
    if (finding.check == "errors") take_failed_units(reproducer);
  } else if (finding.stage == Stage::correctness) {
    take_cases(reproducer);
  } else if (finding.stage == Stage::performance) {
    take_steps(reproducer);
  } else if (finding.stage == Stage::operations) {
    take_drill(reproducer);
  } else if (from_name<Feature>(finding.check)) {
    reproducer.mishap = Mishap::feature;
    take_unit(reproducer, "capability/" + finding.check);
  }
  const bool is_resent = reproducer.mishap < Mishap::silence;
  if (reproducer.mishap == Mishap::none || (is_resent && requests_in(reproducer.volleys) == 0)) {
    reproducer.mishap = Mishap::none;
    reproducer.beyond_reach = "The run does not hold the requests behind this finding.";
  }
  take_history(reproducer);
  return reproducer;
}

const Answer* control_of(const Evidence& run, const Case& asked) {
  const std::vector<Answer>& answers = run.reference().answers;
  const auto found = std::ranges::find_if(answers, [&](const Answer& answer) {
    return answer.asked.prompt.messages == asked.prompt.messages &&
           identity(answer.asked) == identity(asked);
  });
  return found == answers.end() ? nullptr : &*found;
}

}  // namespace shakedown
