// What a tolerance comes to on the user's own model.
//
// Published figures for 8-bit weights run from 0.0004 nats per token on a dense model to 0.021 on a
// large mixture of experts, while 4-bit weights start at 0.007. So no one number separates them. A
// named tolerance therefore has two: below the first, no model was changed more than the name
// allows, and above the second, every model was. The first is higher for a mixture of experts,
// whose 4-bit figures start at 0.024. The reference's noise against itself raises it too, since a
// model that is sensitive to batching is sensitive to rounding. A baseline replaces both by a
// measurement.

#include "base/text.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/measure/rounding.hpp"

namespace shakedown::correctness {
namespace {

// About what 4-bit weights cost a small model. More is a fault, whoever has it.
constexpr double worst_baseline = 0.3;
// No healthy server is known to differ from itself by more.
constexpr double worst_noise = 0.025;
// A baseline below this is the reference's own arithmetic, and shows nothing of the model.
constexpr double least_baseline = 1e-7;

struct NamedScale {
  std::string_view name;
  std::string_view allows;
  double on_any_model;
  double on_any_mixture;  // Rounding flips its routing, so every change costs it more.
  double on_no_model;
};

constexpr auto named_scales =
    std::to_array<NamedScale>({{"strict", "the same precision", 0.001, 0.005, 0.015},
                               {"standard", "8-bit weights", 0.006, 0.012, 0.025}});

// Another implementation of the same change may differ by `times` as much again.
double with_allowance(double level, double times) {
  return 0.001 + level + std::min(times * level, 0.01);
}

// Engines take other kernels for one request than for a batch, and for a prompt than for an answer.
// A batch may thus equal the scorer's own arithmetic exactly, where a lone request does not.
void add_rounding_noise(const Evidence& evidence, const Tolerance& tolerance,
                        PrecisionLimit& precision) {
  for (const Condition condition : {Condition::under_load, Condition::alone}) {
    const Rounding own = rounding_of(completed(evidence.reference(), condition), pass_alpha);
    // Logprobs that are far worse than its choices are a flaw of the logprobs, and no noise.
    const double noise =
        std::min(own.level() > 2 * own.margins.high ? own.margins.value : own.level(), worst_noise);
    if (condition == Condition::alone && noise <= precision.noise) continue;
    precision.noise = noise;
    precision.noise_flip_share = own.flip_share;
    precision.noise_prompts = own.prompts;
    precision.noise_is_sharp = own.divergence && noise == own.divergence->value;
    precision.noisiest = condition;
  }
  precision.limit = precision_limit(evidence, tolerance.name, precision.noise).value_or(0);
}

void add_noise_floor(const Evidence& evidence, const Tolerance& tolerance,
                     DriftThreshold& threshold) {
  const Answers answers = completed(evidence.reference(), Condition::under_load);
  const Drift noise = drift_of(answers);
  if (noise.tokens == 0) {
    // A stored run may have none, and then the tolerance alone is the stricter limit.
    if (!evidence.plan().reference_run.empty()) return;
    threshold.problem = "the reference has not scored answers of its own, so its noise is unknown";
    threshold.remedy = "Finish the run with --resume, or with `shakedown score`.";
    return;
  }
  threshold.noise_floor = noise.high.value();
  threshold.limit = tolerance.drift + std::min(noise.high.value(), tolerance.drift);
  const double most = threshold.precision ? worst_noise : tolerance.drift;
  // It gives few answers alone, so one unlucky token among them must not count.
  const Drift alone = drift_of(completed(evidence.reference(), Condition::alone));
  const double worst = std::max(noise.low.value(), lower_bound(alone.low, 0.1));
  if (worst > most) {
    threshold.problem = fmt::format(
        "the reference is unstable: it drifts {} nats/token from itself, where {} is the most",
        format_number(worst), format_number(most));
    threshold.remedy = "Use a steadier reference, such as one at higher precision.";
  } else if (auto& precision = threshold.precision) {
    add_rounding_noise(evidence, tolerance, *precision);
    threshold.limit = std::max(threshold.limit, precision->limit);
  }
}

void add_baseline(const Evidence& evidence, double tolerance, DriftThreshold& threshold) {
  const PlatformEvidence& baseline = evidence.of(evidence.plan().baseline);
  const Drift drift = drift_of(completed(baseline));
  if (drift.tokens == 0 || !baseline.finished.contains(Stage::correctness)) {
    threshold.problem = "the baseline's drift was not measured, so the limit is unknown";
    threshold.remedy = "Run the baseline too, or take it out of the plan.";
    return;
  }
  threshold.baseline = drift.low.value();
  if (drift.low.value() > worst_baseline) {
    threshold.problem =
        fmt::format("the baseline itself drifts {} nats/token, which is a fault and not rounding",
                    format_number(drift.low.value()));
    threshold.remedy = "Check that the baseline and the reference serve the same model.";
    return;
  }
  threshold.limit = std::max(threshold.limit, tolerance + drift.low.value());
  const Rounding accepted = rounding_of(completed(baseline), pass_alpha);
  if (auto& precision = threshold.precision; precision && accepted.level() > least_baseline) {
    precision->is_known = true;
    precision->limit = std::max(precision->limit, with_allowance(accepted.margins.value, 1));
    threshold.limit = std::max(threshold.limit, precision->limit);
    threshold.ceiling = 0;
  }
}

}  // namespace

bool is_mixture_of_experts(const Evidence& evidence) {
  static const RE2 key(R"re("(num|n|moe_num)_(local_|routed_)?experts"\s*:\s*([2-9]|\d\d))re");
  // DeepSeek-R1's dense distillations carry its name too.
  static const RE2 name(R"((?i)moe\b|\dx\d+b|[-_]a[\d.]+[bm]\b|deepseek-v\d|/deepseek-r1(-0528)?$|)"
                        R"(gpt-oss|kimi-k\d|llama-4-(scout|maverick)|minimax-m\d)");
  if (!evidence.plan().model_config.empty())
    return RE2::PartialMatch(evidence.plan().model_config, key);
  const auto& profile = evidence.reference().profile;
  return profile && RE2::PartialMatch(profile->model, name);
}

std::optional<double> precision_limit(const Evidence& evidence, std::string_view tolerance,
                                      double noise) {
  const NamedScale* scale = find_item(named_scales, tolerance, &NamedScale::name);
  if (scale == nullptr) return std::nullopt;
  return std::max(is_mixture_of_experts(evidence) ? scale->on_any_mixture : scale->on_any_model,
                  with_allowance(noise, 1.5));
}

std::string describe_flips(double share, const PrecisionLimit& allowed) {
  return fmt::format(
      "it picks another token than the reference at {} of positions, and the reference itself at "
      "{}",
      format_share(share), format_share(allowed.noise_flip_share));
}

std::string_view likeness(const Evidence& evidence, double level, double noise) {
  if (level <= precision_limit(evidence, "strict", noise)) return "like the same precision";
  if (level <= precision_limit(evidence, "standard", noise)) return "like 8-bit weights";
  if (level > named_scales.back().on_no_model) return "like 4-bit weights, or worse";
  return "like 4-bit weights on a dense model, or 8-bit ones on a large mixture of experts";
}

DriftThreshold drift_threshold(const Evidence& evidence) {
  const Tolerance& tolerance = evidence.plan().requirements.correctness;
  DriftThreshold threshold{.limit = tolerance.drift};
  if (const NamedScale* scale = find_item(named_scales, tolerance.name, &NamedScale::name)) {
    threshold.precision = {scale->allows, precision_limit(evidence, scale->name, 0).value_or(0)};
    threshold.ceiling = scale->on_no_model;
  }
  add_noise_floor(evidence, tolerance, threshold);
  if (threshold.problem.empty() && !evidence.plan().baseline.empty())
    add_baseline(evidence, tolerance.drift, threshold);
  threshold.ceiling = std::max(threshold.ceiling, threshold.limit);
  return threshold;
}

}  // namespace shakedown::correctness
