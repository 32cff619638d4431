// The correctness checks. Each reads the evidence, returns findings, and says what more it would
// need to decide. A run gathers that and asks again; `judge` only keeps the findings.
#pragma once

#include "measure/drift.hpp"
#include "stages/correctness/result.hpp"
#include "stages/correctness/traffic/sample.hpp"
#include "verdict/result.hpp"

namespace shakedown::correctness {

// The chance that a check fails a healthy platform, each time it is evaluated. A run evaluates each
// check about ten times.
constexpr double fail_alpha = 0.001;
constexpr double pass_alpha = 0.01;

// What a named tolerance allows of rounding on this model, in nats per token.
struct PrecisionLimit {
  std::string_view allows;  // "8-bit weights".
  double limit = 0;
  double noise = 0;  // The reference against itself.
  double noise_flip_share = 0;
  int noise_prompts = 0;
  bool noise_is_sharp = false;  // It rests on KL, which more prompts would hardly change.
  Condition noisiest = Condition::under_load;  // Where the reference differs most from itself.
  bool is_known = false;                       // A baseline has shown how sensitive the model is.
};

// The limit on a candidate's drift, and what it is derived from, in nats per token.
struct DriftThreshold {
  std::optional<double> noise_floor;
  std::optional<double> baseline;
  double limit = 0;
  std::string problem;  // Why drift can be neither passed nor failed, if it can't.
  std::string remedy;
  // Drift under every condition fails only above this. Between the limit and this, it could be a
  // sensitive model's answer to a change that the tolerance allows.
  double ceiling = 0;
  std::optional<PrecisionLimit> precision;
};

// "it picks another token than the reference at 8% of positions, and the reference itself at 1%".
std::string describe_flips(double share, const PrecisionLimit& allowed);
// The mildest known change that would explain this much rounding on a model with this much noise.
std::string_view likeness(const Evidence& evidence, double level, double noise);

// The limit of a named tolerance where the reference has this much noise; nothing for the others.
std::optional<double> precision_limit(const Evidence& evidence, std::string_view tolerance,
                                      double noise);

// By the plan's `model_config` or the reference's name for the model, since servers don't say.
bool is_mixture_of_experts(const Evidence& evidence);

DriftThreshold drift_threshold(const Evidence& evidence);

// Asks for more answers under a condition, or a slice of one. 0 stands for any streams or length.
struct SampleRequest {
  Condition condition = Condition::alone;
  int streams = 0;
  int length = 0;
  bool own = false;         // From the workload's rows, even if they have all been used.
  bool suspicious = false;  // It looks wrong, so a few more may settle it.
  int prompts = 0;          // How many prompts it has so far.
  bool far_above = false;   // Its estimate is so high that a larger sample would probably fail it.
};

struct NeededEvidence {
  Answers controls;  // The reference should answer these too.
  std::vector<SampleRequest> samples;
  bool fails_alone = false;  // It fails at batch size 1, so other conditions are pointless.
  bool has_failed = false;   // Some check has failed.
  bool finer_floor = false;  // The reference's noise must be known better.
  TrafficNeeds traffic;

  // The request that would settle whether it is wrong at batch size 1, or null.
  [[nodiscard]] const SampleRequest* doubt_alone() const;
};

struct CheckContext {
  const Evidence& evidence;
  const Platform& platform;
  DriftThreshold threshold;
  std::map<std::string, const Answer*> controls;  // The reference's answers, by their case.
  std::optional<Level> scoring;                   // The way in which most answers were scored.
  // Drift fails above this: the ceiling if the platform rounds coarsely even alone, or else the
  // limit.
  double fails_above = threshold.limit;

  [[nodiscard]] const PlatformEvidence& observed() const { return evidence.of(platform.name); }
  // The reference's answer to the same case, or null.
  [[nodiscard]] const Answer* control(const Answer& answer) const;
};

CheckContext check_context(const Evidence& evidence, const Platform& platform,
                           const DriftThreshold& threshold);

struct CheckResult : Judgment {
  NeededEvidence needs;
  std::vector<DriftRow> drift;

  // Whether the reference has answered the first `most` of these. If not, asks that it does.
  bool has_controls(const CheckContext& context, const Answers& answers, std::size_t most);
  Finding& add(std::string check, Area area, Status status, std::string summary,
               std::string next_step = "");
};

// Those taken from real traffic, and on the reference its controls for them.
Answers traffic_answers(const PlatformEvidence& evidence);
// The completed answers under one condition or, by default, under all fixed greedy ones.
Answers completed(const PlatformEvidence& evidence, std::optional<Condition> condition = {});
std::vector<int> numbers_of(const Answers& answers, std::size_t most = 5);
// "under load".
std::string label_of(Condition condition);
// Whether a request that got no answer is not held against the platform. `control` may be null.
bool is_excused(const Case& asked, const Outcome& failure, const Answer* control);

// Whether it thinks far longer or shorter than the reference did on the same prompt.
bool thinks_otherwise(const Answer& answer, const Answer& control);

NeededEvidence needed_evidence(const Evidence& evidence, const Platform& platform);
// Whether its first tool calls failed it, so that it gets no other condition.
bool has_failed_early(const Evidence& evidence, const Platform& platform);
// That, or it is wrong even at batch size 1.
bool fails_smoke_test(const Evidence& evidence, const Platform& platform);

// Only for a candidate whose answers have been scored.
Judgment run_checks(const Evidence& evidence, const Platform& platform);

// Its slot holds the AnswerMargins of each greedy answer.
CheckResult check_drift(const CheckContext& context);
CheckResult check_parity(const CheckContext& context);
CheckResult check_failures(const CheckContext& context);
CheckResult check_share_scored(const CheckContext& context);
CheckResult check_wild_tokens(const CheckContext& context,
                              const std::vector<AnswerMargins>& margins,
                              const std::vector<DriftRow>& drift, bool fails_alone);
CheckResult check_logprob_agreement(const CheckContext& context, const std::vector<DriftRow>& drift,
                                    bool fails_alone);
CheckResult check_precision(const CheckContext& context);
CheckResult check_thinking(const CheckContext& context);
CheckResult check_sampler(const CheckContext& context);
CheckResult check_leaks(const CheckContext& context);
CheckResult check_degeneration(const CheckContext& context);
CheckResult check_tasks(const CheckContext& context);

// Puts the likely cause into the next step of each failure that shows one.
void name_causes(const CheckContext& context, Judgment& found);

}  // namespace shakedown::correctness
