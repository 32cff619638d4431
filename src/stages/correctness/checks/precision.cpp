// Whether a platform rounds no more than its tolerance's name allows. threshold.cpp sets the limit.

#include "base/text.hpp"
#include "stages/correctness/cases.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/measure/rounding.hpp"

namespace shakedown::correctness {
namespace {

constexpr std::array rounding_conditions{Condition::alone, Condition::under_load,
                                         Condition::logprobs_off};

constexpr int fewest_floor_prompts = 128;

// Bits for each weight, where a plan's free text names them.
std::optional<int> stated_bits(const std::string& precision) {
  static const RE2 bits(R"((?:^|[^a-z])(?:bf|bfloat|fp|f|float|int|i|q|w|nf|mxfp|nvfp)(\d+))");
  int count = 0;
  return RE2::PartialMatch(lowercase(precision), bits, &count) ? std::optional(count)
                                                               : std::nullopt;
}

// "stated bf16, but drifts like 8-bit weights", if it clearly does.
std::string against_stated(const CheckContext& context, const Rounding& rounding, double noise) {
  const Plan& plan = context.evidence.plan();
  const std::optional<int> bits = stated_bits(context.platform.precision);
  const Platform* reference = find_platform(plan, plan.reference);
  // The difference may as well be the rounding of a coarser reference.
  if (bits < 8 || reference == nullptr ||
      stated_bits(reference->precision).value_or(16) < std::min(*bits, 16))
    return "";
  // Another engine's kernels alone can cost a sensitive model as much as 8 bits cost a dense one.
  if (rounding.margins.low <= precision_limit(context.evidence, "standard", noise)) return "";
  return fmt::format("It is stated to run at {}, but drifts {}.",
                     printable(context.platform.precision, 40),
                     likeness(context.evidence, rounding.margins.low, noise));
}

}  // namespace

CheckResult check_precision(const CheckContext& context) {
  CheckResult out;
  const DriftThreshold& threshold = context.threshold;
  Answers answers;
  for (const Condition condition : rounding_conditions)
    append(answers, completed(context.observed(), condition));
  const Rounding rounding = rounding_of(answers, pass_alpha);
  if (rounding.tokens == 0 || !threshold.problem.empty() || !threshold.precision) return out;
  const PrecisionLimit& allowed = *threshold.precision;
  if (std::string note = against_stated(context, rounding, allowed.noise); !note.empty())
    out.notes.push_back(std::move(note));

  // Asking for logprobs can change the code path, so the tokens themselves must not disagree.
  const bool passes_by_divergence = rounding.divergence &&
                                    rounding.divergence->high <= allowed.limit &&
                                    rounding.margins.value <= 0.9 * allowed.limit;
  const Interval shown = passes_by_divergence ? *rounding.divergence : rounding.margins;
  Finding& finding =
      out.add("precision", Area::numerical_faults, Status::inconclusive,
              fmt::format("{}: {} nats/token{}, limit {} for {}",
                          describe_flips(rounding.flip_share, allowed), format_number(shown.value),
                          passes_by_divergence ? " (KL)" : "", format_number(allowed.limit),
                          allowed.allows));
  finding.measured(shown, allowed.limit, "nats/token");
  finding.samples = rounding.prompts;
  if (shown.high <= allowed.limit) {
    finding.status = Status::pass;
    // A pass that needs the floor must not rest on a few unlucky tokens of the reference's.
    out.needs.finer_floor =
        !allowed.is_known && allowed.noise_prompts < fewest_floor_prompts &&
        shown.high > precision_limit(context.evidence,
                                     context.evidence.plan().requirements.correctness.name, 0);
    if (!allowed.is_known)
      finding.summary +=
          fmt::format("; that is {}",
                      likeness(context.evidence,
                               rounding.level() > allowed.limit ? shown.value : rounding.level(),
                               allowed.noise));
    return out;
  }
  finding.answers = worst_of(answers, 5);
  const bool is_above = rounding_of(answers, fail_alpha).margins.low > allowed.limit;
  if (allowed.is_known) {
    finding.next_step =
        "It rounds more than the baseline. Compare their weights, KV caches and activations.";
    if (is_above) finding.status = Status::fail;
  } else {
    if (shown.value > allowed.limit)
      finding.summary +=
          fmt::format("; that is {}", likeness(context.evidence, shown.value, allowed.noise));
    finding.next_step = fmt::format(
        "Add a `baseline` with {} on another trusted engine or device, which shows what that costs "
        "this model. Or give `requirements.correctness` as a number.",
        allowed.allows);
  }
  const bool is_within_reach = shown.value < 2 * allowed.limit ||
                               completed(context.evidence.reference(), Condition::alone).empty();
  out.needs.finer_floor = !allowed.is_known && shown.value > 0.7 * allowed.limit && is_within_reach;
  if (is_above) return out;
  for (const Condition condition : {Condition::alone, Condition::under_load})
    out.needs.samples.push_back(
        {.condition = condition,
         .prompts = static_cast<int>(completed(context.observed(), condition).size())});
  return out;
}

}  // namespace shakedown::correctness
