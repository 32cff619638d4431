#include "base/text.hpp"
#include "stages/capability/capability.hpp"
#include "stages/capability/probes/probes.hpp"

namespace shakedown::capability {
namespace {

Area area_of(ApiFeature feature) {
  switch (feature) {
    case ApiFeature::usage:
    case ApiFeature::logprobs:
      return Area::observability;
    case ApiFeature::seed:
    case ApiFeature::top_k:
    case ApiFeature::images:
    case ApiFeature::prompt_logprobs:
      return Area::operator_support;
    case ApiFeature::cancellation:
    case ApiFeature::context:
      return Area::scalability;
    case ApiFeature::streaming:
    case ApiFeature::stop:
    case ApiFeature::ignore_eos:
    case ApiFeature::context_refusal:
      return Area::ecosystem;
    default:
      return Area::advanced_features;
  }
}

std::string_view support_phrase(Support support) {
  constexpr auto phrases =
      std::to_array<std::string_view>({"works", "is refused", "is silently ignored", "is wrong",
                                       "crashed the server", "could not be tested"});
  static_assert(phrases.size() == enum_size<Support>);
  return phrases.at(static_cast<std::size_t>(support));
}

const FeatureTrial* trial_of(const PlatformEvidence& evidence, ApiFeature feature) {
  const auto latest_first = evidence.all<FeatureTrial>() | std::views::reverse;
  return find_item(latest_first, feature, &FeatureTrial::feature);
}

bool may_be_the_model(const FeatureTrial& trial, const FeatureTrial* reference) {
  return probe_for(trial.feature).depends_on_model && trial.support != Support::refused &&
         reference != nullptr && reference->support == trial.support;
}

Finding feature_finding(ApiFeature feature, const FeatureTrial* trial,
                        const FeatureTrial* reference, bool required) {
  Finding finding{
      .stage = Stage::capability, .check = std::string(name_of(feature)), .area = area_of(feature)};
  if (trial == nullptr) {
    finding.explain(finding.check + " is required, but was not tried",
                    "Finish the capability stage with --resume.");
    return finding;
  }
  finding.summary =
      fmt::format("{} {}: {}", finding.check, support_phrase(trial->support), trial->detail);
  finding.samples = 1;
  if (trial->support == Support::works) {
    finding.status = Status::pass;
  } else if (trial->support == Support::crashed) {
    finding.status = Status::fail;
    finding.log = trial->log_tail;
    finding.next_step = "Read the server's log. Any client could send this request.";
  } else if (!required) {
    finding.status = Status::skipped;
  } else if (trial->support == Support::untestable) {
    finding.next_step = "Remove the cause, or check this feature by hand and stop requiring it.";
  } else if (may_be_the_model(*trial, reference)) {
    finding.summary += "; the reference does the same, so it may be the model";
    finding.next_step = "Check that the model and its chat template support this.";
  } else {
    finding.status = Status::fail;
    finding.next_step = "Look for a server option that turns it on, or for a version that has it.";
  }
  return finding;
}

// The context that was tried depends on the plan of the run, and a later plan may ask for more.
void check_context_length(const Plan& plan, const PlatformEvidence& records, Finding& finding) {
  const FeatureTrial* trial = trial_of(records, ApiFeature::context);
  const std::optional<int>& required = plan.requirements.context;
  if (trial == nullptr || !required || trial->support == Support::crashed) return;
  const std::optional<int> stated = records.profile ? records.profile->context : std::nullopt;
  if (stated && *stated < *required) {
    finding.set(
        Status::fail,
        fmt::format("it states a context of {} tokens, and {} are required", *stated, *required),
        "Start the server with a longer context.");
  } else if (finding.status == Status::pass
                 ? trial->length < *required
                 : finding.status == Status::fail && trial->length > *required) {
    finding.doubt(fmt::format("; {} tokens are required, and were not tried", *required),
                  "Run the capability stage again with this requirement.");
  }
}

}  // namespace

bool lacks_cheap_requirement(const Evidence& evidence, const Platform& platform) {
  const PlatformEvidence& records = evidence.of(platform.name);
  if (role_of(evidence.plan(), platform) != Role::candidate) return false;
  return std::ranges::any_of(evidence.plan().requirements.features, [&](ApiFeature feature) {
    return !probe_for(feature).risky &&
           feature_finding(feature, trial_of(records, feature),
                           trial_of(evidence.reference(), feature), true)
                   .status == Status::fail;
  });
}

Judgment judge_capability(const Evidence& evidence, const Platform& platform) {
  Judgment result;
  const Plan& plan = evidence.plan();
  const PlatformEvidence& records = evidence.of(platform.name);
  const bool candidate = role_of(plan, platform) == Role::candidate;
  std::vector<std::string> lost;
  for (const ApiFeature feature : all_of_enum<ApiFeature>()) {
    const FeatureTrial* trial = trial_of(records, feature);
    const FeatureTrial* reference = trial_of(evidence.reference(), feature);
    // Only candidates must meet requirements. The results of other platforms are for information.
    const bool required = candidate && is_required(plan, feature);
    if (trial == nullptr && !required) continue;
    Finding finding = feature_finding(feature, trial, reference, required);
    if (required && feature == ApiFeature::context) check_context_length(plan, records, finding);
    if (finding.status == Status::skipped && reference != nullptr &&
        reference->support == Support::works) {
      lost.push_back(fmt::format("{} ({})", finding.check, name_of(trial->support)));
    }
    result.findings.push_back(std::move(finding));
  }
  if (!lost.empty()) {
    result.note("Not required, but seen to work only on the reference: {}.", join(lost));
  }
  return result;
}

}  // namespace shakedown::capability
