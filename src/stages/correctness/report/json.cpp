#include "render/json_fields.hpp"
#include "stages/correctness/correctness.hpp"
#include "stages/correctness/result.hpp"

namespace shakedown::correctness {

namespace {

json::value drift_json(const DriftRow& row) {
  return json::object{{"check", row.check},
                      {"label", row.label},
                      {"is_slice", row.is_slice},
                      {"status", name_of(row.status)},
                      {"drift", row.tokens > 0 ? interval_json(row.drift) : json::value()},
                      {"floor", or_null(row.floor)},
                      {"limit", row.limit},
                      {"prompts", row.prompts},
                      {"tokens", row.tokens}};
}

json::value traffic_json(const TrafficDetails& traffic) {
  const auto slice = [](const TrafficRow& row) -> json::value {
    return json::object{{"label", row.label},
                        {"screened", row.screened},
                        {"scored", row.scored},
                        {"tokens", row.tokens},
                        {"faulty", row.faulty}};
  };
  const auto symptom = [](const SymptomRow& row) -> json::value {
    return json::object{{"symptom", name_of(row.symptom)},
                        {"shown", row.shown},
                        {"answers", row.answers},
                        {"reference_shown", row.reference_shown},
                        {"reference_answers", row.reference_answers}};
  };
  return json::object{{"slices", list_json(traffic.slices, +slice)},
                      {"symptoms", list_json(traffic.symptoms, +symptom)}};
}

json::value part_json(const PartRow& row) {
  return json::object{{"part", name_of(row.part)},
                      {"share_scored", row.share_scored},
                      {"tokens", row.tokens},
                      {"drift", or_null(row.drift)}};
}

}  // namespace

void add_json(const Evidence& /*evidence*/, const PlatformResult& platform, json::object& fields) {
  const auto& details = platform.get<Details>();
  fields["correctness"] = json::object{{"scoring", or_null(details.scoring)},
                                       {"cause", or_null(details.cause)},
                                       {"conditions", list_json(details.drift, drift_json)},
                                       {"parts", list_json(details.parts, part_json)},
                                       {"traffic", traffic_json(details.traffic)},
                                       {"worst_answers", list_json(details.worst_answers)}};
}

}  // namespace shakedown::correctness
