#include "plan/requirements.hpp"
#include "stages/correctness/correctness.hpp"
#include "stages/correctness/records.hpp"
#include "store/codec.hpp"

namespace shakedown::correctness {

namespace {

void list_requirements(const RequirementRows& rows) {
  rows.limits<Requirements>("", "faulty_requests");
  const Tolerance tolerance = rows.plan.requirements.correctness;
  if (!tolerance.written && !selected(rows.plan, rows.stage)) return;
  Requirement& row =
      rows.number("correctness", Bound::at_most, tolerance.drift, "nats/token", [=](auto& to) {
        const int prompts = std::max(to.correctness.prompts, tolerance.prompts);
        to.correctness = tolerance;
        to.correctness.prompts = prompts;
      });
  row.check = "alone";
  row.claim = "numerics";
  row.field = "correctness.drift";
  row.whole_stage = true;
  row.written = tolerance.written;
}

}  // namespace

Feature feature() {
  return {
      .name = "correctness",
      .stage = Stage::correctness,
      .gloss = "whether the answers are right",
      .requirements = list_requirements,
      .records = {record_kind<Screening>(), record_kind<PrefixProbe>()},
      .forecast = forecast_correctness,
      .judge =
          [](const JudgeInput& in) {
            return in.served(Stage::correctness) ? judge_correctness(in.evidence, in.platform)
                                                 : judge_unscored_traffic(in.evidence, in.platform);
          },
      .sections = {{"correctness", "Correctness", correctness_section},
                   {"traffic", "Real traffic", traffic_section},
                   {"answers", "Worst answers", answers_section}},
      .add_json = add_json,
      .terminal = terminal_lines,
      .reason = reason,
  };
}

}  // namespace shakedown::correctness
