// What the correctness checks showed, beside their findings.
#pragma once

#include "evidence/exchange.hpp"
#include "evidence/traffic_label.hpp"
#include "verdict/finding.hpp"

namespace shakedown::correctness {

// Drift under one condition, or in one slice of it. All figures are in nats per token.
struct DriftRow {
  std::string check;  // The finding that it belongs to.
  std::string label;  // "under load", or for a slice "5 streams".
  bool is_slice = false;
  Status status = Status::inconclusive;
  Interval drift;
  std::optional<double> floor;  // The reference's own drift, where it was measured.
  double limit = 0;             // The tolerance, with the floor and the baseline added.
  int prompts = 0;
  int tokens = 0;
  bool is_own = false;  // The slice holds the workload's own rows.
};

// How much of one kind of output the reference could score.
struct PartRow {
  Part part = Part::answer;
  double share_scored = 0;
  int tokens = 0;
  std::optional<double> drift;
};

// One slice of the real traffic.
struct TrafficRow {
  std::string label;
  int screened = 0;
  int scored = 0;
  int tokens = 0;
  int faulty = 0;
};

// How many answers show a symptom, of those that could.
struct SymptomRow {
  Symptom symptom = Symptom::loop;
  int shown = 0;
  int answers = 0;
  int reference_shown = 0;
  int reference_answers = 0;
};

struct TrafficDetails {
  std::vector<TrafficRow> slices;  // All of it comes first.
  std::vector<SymptomRow> symptoms;
};

BOOST_DEFINE_ENUM_CLASS(Cause, unknown, chat_template, positions, weights, kv_cache, experts,
                        image_preprocessing, sampler, tool_parser)

struct Details {
  std::optional<Level> scoring;  // The way in which most of its answers were scored.
  std::vector<DriftRow> drift;
  std::vector<PartRow> parts;
  std::vector<int> worst_answers;  // Their numbers, worst first.
  std::optional<Status> alone;     // Of the drift check at batch size 1.
  TrafficDetails traffic;
  std::optional<Cause> cause;  // The likely one, of the first failure that has any.
};

}  // namespace shakedown::correctness
