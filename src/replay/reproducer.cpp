#include "replay/reproducer.hpp"

#include "measure/drift.hpp"
#include "render/wording.hpp"
#include "stages/capability/records.hpp"
#include "stages/correctness/checks/traffic.hpp"
#include "stages/operations/result.hpp"
#include "stages/operations/settings.hpp"
#include "stages/performance/result.hpp"

namespace shakedown::replay {
namespace {

// Enough cases to show a fault that is in every answer.
constexpr std::int64_t enough_cases = 64;

constexpr auto faults_by_check = std::to_array<std::pair<std::string_view, FaultKind>>(
    {{"wild_tokens", FaultKind::wild_tokens},
     {"precision", FaultKind::drift},
     {"logprob_agreement", FaultKind::logprobs},
     {"degeneration", FaultKind::degeneration},
     {"sampler", FaultKind::sampler},
     {"prompt_parity", FaultKind::parity},
     {"leaks", FaultKind::leak},
     {"thinking_length", FaultKind::thinking},
     {"answered", FaultKind::failure}});

FaultKind correctness_fault(const std::string& check) {
  if (from_name<Condition>(check)) return FaultKind::drift;
  for (const auto& [name, mishap] : faults_by_check) {
    if (name == check) return mishap;
  }
  return check.starts_with("task_") ? FaultKind::task : FaultKind::none;
}

double divergence_in(const Batch& batch) {
  Answers answers;
  for (const StoredRequest& original : batch.requests) {
    if (original.answer.asked.condition != Condition::sampled) answers.push_back(&original.answer);
  }
  return divergence_of(answers).value();
}

void keep_most_divergent(Batches& batches) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < batches.size(); ++i)
    ranked.emplace_back(-divergence_in(batches[i]), i);
  std::ranges::sort(ranked);
  Batches kept;
  for (const auto& [rank, place] : ranked) {
    if (rank < 0 && requests_in(kept) < enough_cases) kept.push_back(std::move(batches[place]));
  }
  std::ranges::sort(kept, {}, &Batch::unit);
  batches = std::move(kept);
}

bool is_relevant(const Reproducer& reproducer, const StoredRequest& original) {
  const Finding& finding = reproducer.finding;
  switch (reproducer.fault) {
    case FaultKind::drift:
      return name_of(original.answer.asked.condition) ==
             (finding.check == "precision" ? "alone" : finding.check);
    case FaultKind::sampler:
      return original.answer.asked.condition == Condition::sampled;
    case FaultKind::parity:
      return finding.answers.empty() ? original.answer.number == 1
                                     : has_item(finding.answers, original.answer.number);
    case FaultKind::logprobs:
      return true;
    default:
      return is_faulty(reproducer, original, original.answer).value_or(false);
  }
}

// Takes whole batches, since the requests beside an answer may be what broke it.
void take_cases(Reproducer& reproducer) {
  if (has_item(correctness::traffic_checks, reproducer.finding.check,
               &correctness::TrafficCheck::name)) {
    reproducer.fault =
        reproducer.finding.check == "traffic_errors" ? FaultKind::failure : FaultKind::traffic;
    reproducer.batches = traffic_batches(reproducer.stored, reproducer.finding);
    return;
  }
  reproducer.fault = correctness_fault(reproducer.finding.check);
  if (reproducer.fault == FaultKind::none) return;
  Batches batches = case_batches(reproducer.stored);
  std::erase_if(batches, [&](const Batch& batch) {
    return std::ranges::none_of(batch.requests, [&](const StoredRequest& original) {
      return is_relevant(reproducer, original);
    });
  });
  if (reproducer.fault == FaultKind::logprobs) keep_most_divergent(batches);
  reproducer.batches = std::move(batches);
}

bool is_regressed(const Reproducer& reproducer, const LoadStep& step) {
  return step.shape.closed() && step.purpose == StepPurpose::explore &&
         std::ranges::any_of(reproducer.judged.get<std::vector<performance::Difference>>(),
                             [&](const performance::Difference& row) {
                               return row.status == Status::fail &&
                                      row.streams == step.shape.streams;
                             });
}

// Whether this step's errors count toward a failed step, as those of lighter steps do.
bool adds_errors(const Reproducer& reproducer, std::size_t place) {
  const std::vector<LoadMeasure>& sweep = reproducer.judged.get<performance::Details>().ladder;
  return std::ranges::any_of(reproducer.finding.steps, [&](int judged) {
    return sweep.at(place).failed > 0 && carries_workload(sweep[place].purpose) &&
           sweep[place].streams <= sweep.at(judged).streams;
  });
}

void take_steps(Reproducer& reproducer) {
  const Finding& finding = reproducer.finding;
  const std::vector<LoadStep>& steps = reproducer.stored.records().steps;
  const std::vector<StoredUnit> units = step_units(reproducer.stored);
  if (units.size() != steps.size()) return;
  const bool died = std::ranges::any_of(
      finding.steps, [&](int place) { return steps.at(place).death.has_value(); });
  reproducer.fault = finding.check == "regression" ? FaultKind::regression : FaultKind::latency;
  if (finding.check == "errors") reproducer.fault = died ? FaultKind::crash : FaultKind::failure;
  for (std::size_t place = 0; place < steps.size(); ++place) {
    if (has_item(finding.steps, static_cast<int>(place)) ||
        (reproducer.fault == FaultKind::failure && adds_errors(reproducer, place)) ||
        (reproducer.fault == FaultKind::regression && is_regressed(reproducer, steps[place])))
      reproducer.batches.push_back(batch_of(reproducer.stored, units[place]));
  }
}

void take_unit(Reproducer& reproducer, const std::string& key) {
  for (const StoredUnit& unit : reproducer.stored.units) {
    if (unit.key == key && unit.finished)
      reproducer.batches.push_back(batch_of(reproducer.stored, unit));
  }
}

bool needs_process(const Reproducer& reproducer, const std::string& key) {
  return std::ranges::any_of(
      operations::planned_drills(reproducer.plan(), reproducer.stored.platform),
      [&](const operations::PlannedDrill& drill) {
        return touches_processes(drill.kind) && key == "operations/" + drill.name;
      });
}

std::string process_limitation(const std::string& drill) {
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
  for (const operations::DrillRow& row : reproducer.judged.get<operations::Details>().drills) {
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
  reproducer.fault = FaultKind::drill;
  reproducer.drill = drill_behind(reproducer);
  take_unit(reproducer, "operations/" + reproducer.drill);
  if (needs_process(reproducer, "operations/" + reproducer.drill))
    reproducer.limitation = process_limitation(reproducer.drill);
}

bool sends_load(const StoredUnit& unit) {
  return std::ranges::any_of(
      std::array{"answers ", "traffic ", "performance/", "capability/", "operations/"},
      [&](const char* start) { return unit.key.starts_with(start); });
}

void take_failed_units(Reproducer& reproducer) {
  reproducer.fault = FaultKind::failure;
  for (const StoredUnit& unit : reproducer.stored.units) {
    Batch batch = batch_of(reproducer.stored, unit);
    if (std::ranges::any_of(batch.requests, [&](const StoredRequest& original) {
          return is_relevant(reproducer, original);
        }))
      reproducer.batches.push_back(std::move(batch));
  }
}

void take_outage(Reproducer& reproducer) {
  const StoredPlatform& stored = reproducer.stored;
  if (!stored.records().outage->died) {
    reproducer.fault = FaultKind::never_generated;
    if (is_started(stored.platform)) {
      reproducer.limitation =
          "The server did not come up, and a replay launches nothing. Try the launch with "
          "`shakedown run PLAN --quick --only capability`.";
    }
    return;
  }
  reproducer.fault = FaultKind::crash;
  for (auto unit = stored.units.rbegin(); unit != stored.units.rend(); ++unit) {
    if (!sends_load(*unit)) continue;
    Batch batch = batch_of(stored, *unit);
    if (batch.requests.empty()) continue;
    reproducer.batches.push_back(std::move(batch));
    if (!needs_process(reproducer, unit->key)) return;
    reproducer.fault = FaultKind::drill;
    reproducer.drill = unit->key.substr(unit->key.find('/') + 1);
    reproducer.limitation = process_limitation(reproducer.drill);
    return;
  }
}

// Whether the server was, or had to be, started afresh after this unit.
bool forces_restart(const Reproducer& reproducer, const StoredUnit& unit,
                    const std::vector<StoredUnit>& steps) {
  const PlatformEvidence& records = reproducer.stored.records();
  for (std::size_t place = 0; place < std::min(steps.size(), records.steps.size()); ++place) {
    if (steps[place].id == unit.id) return records.steps[place].death.has_value();
  }
  for (const auto& [feature, trial] : capability::trials_of(records)) {
    if (unit.key == fmt::format("capability/{}", name_of(feature)))
      return trial.support == capability::Support::crashed;
  }
  return needs_process(reproducer, unit.key) ||
         std::ranges::any_of(reproducer.judged.get<operations::Details>().drills,
                             [&](const operations::DrillRow& row) {
                               return row.status == Status::fail &&
                                      unit.key == "operations/" + row.name;
                             });
}

void take_history(Reproducer& reproducer) {
  if (reproducer.batches.empty() || !reproducer.limitation.empty()) return;
  const std::vector<StoredUnit> steps = step_units(reproducer.stored);
  for (const StoredUnit& unit : reproducer.stored.units) {
    if (unit.id >= reproducer.batches.back().unit) break;
    if (!sends_load(unit) || has_item(reproducer.batches, unit.id, &Batch::unit)) continue;
    reproducer.history.push_back(unit);
    if (forces_restart(reproducer, unit, steps)) reproducer.history.clear();
  }
}

}  // namespace

Reproducer reproducer_of(const StoredPlatform& stored, const Result& result,
                         const PlatformResult& judged, const Finding& finding) {
  Reproducer reproducer{stored, result, judged};
  reproducer.finding = finding;
  reproducer.name = finding_name(finding);
  reproducer.limitation = why_no_requests(stored.platform, finding);
  if (!reproducer.limitation.empty()) return reproducer;
  if (finding.check == "availability" && stored.records().outage) {
    take_outage(reproducer);
  } else if (finding.stage == Stage::toggles) {
    if (finding.check == "errors") take_failed_units(reproducer);
  } else if (finding.stage == Stage::correctness) {
    take_cases(reproducer);
  } else if (finding.stage == Stage::performance) {
    take_steps(reproducer);
  } else if (finding.stage == Stage::operations) {
    take_drill(reproducer);
  } else if (from_name<ApiFeature>(finding.check)) {
    reproducer.fault = FaultKind::feature;
    take_unit(reproducer, "capability/" + finding.check);
  }
  const bool is_resent = reproducer.fault < FaultKind::never_generated;
  if (reproducer.fault == FaultKind::none || (is_resent && requests_in(reproducer.batches) == 0)) {
    reproducer.fault = FaultKind::none;
    reproducer.limitation = "The run does not hold the requests behind this finding.";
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

}  // namespace shakedown::replay
