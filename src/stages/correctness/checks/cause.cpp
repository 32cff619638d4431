// The likely cause of a failure, from where the error is and where it is not.
//
// Most causes show in which condition failed. A platform that is wrong even at batch size 1 takes
// an experiment, since wrong weights, positions and caches all drift alike in a chat. Its logits
// are compared with the reference's after one, two and twenty tokens of plain text:
//
//   - Plain text has no chat template, so a wrong template leaves all three right.
//   - Wrong positions grow with distance, so two tokens are far better than twenty.
//   - A lone token has nothing to attend to, so a bad cache or attention kernel spares it.
//   - Wrong weights show at once. The first token has outsized activations, which magnify rounding.
//     On a mixture of experts, an error that it does not magnify points to the experts.
//
// The ratios below lie between those of planted faults; docs/benchmarks.md has them. A cause is
// advice, and no verdict rests on it.

#include "base/text.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/measure/logit_error.hpp"

namespace shakedown::correctness {
namespace {

// Two engines' own rounding, magnified by the first token, has come to 0.3 nats.
constexpr double rounding_after_one = 0.45;

struct Diagnosis {
  Cause cause = Cause::unknown;
  std::string sign;  // What shows it, as a sentence. Empty if the finding itself says it.
};

struct CauseWords {
  std::string_view name;
  std::string_view advice;
};

constexpr auto cause_words = std::to_array<CauseWords>({
    {"",
     "Compare the checkpoint, the precision of weights and cache, the chat template and the RoPE "
     "settings with the reference's."},
    {"the chat template", "Give both servers the same chat template and tokenizer."},
    {"the position encoding",
     "Compare the RoPE base, its scaling and the context length with the reference's."},
    {"the weights", "Compare the checkpoint and its quantization with the reference's."},
    {"the KV cache or attention",
     "Check the KV cache's precision, and try another attention back end."},
    {"the experts",
     "Compare the experts per token, the routing and the experts' weights with the reference's."},
    {"image preprocessing",
     "Compare the images' size, mean and deviation, and the vision tower's precision."},
    {"the sampler",
     "Check the server's default penalties, top-k and temperature, and switch off "
     "speculation."},
    {"the tool parser", "Compare its tool parser and chat template with the reference's."},
});
static_assert(cause_words.size() == enum_size<Cause>);

// The mean logit error after each of `prefix_lengths`. Nothing unless both servers were probed.
std::optional<std::array<double, 3>> prefix_errors(const CheckContext& context) {
  const auto* own = context.observed().last<PrefixProbe>();
  const auto* reference = context.evidence.reference().last<PrefixProbe>();
  if (own == nullptr || reference == nullptr) return std::nullopt;
  std::array<double, 3> means{};
  for (std::size_t i = 0; i < means.size(); ++i) {
    int count = 0;
    for (const PrefixLogprobs& prefix : own->prefixes) {
      const PrefixLogprobs* same = find_item(reference->prefixes, prefix.ids, &PrefixLogprobs::ids);
      if (same == nullptr || std::ssize(prefix.ids) != prefix_lengths.at(i)) continue;
      if (const auto error = logit_error(same->top, prefix.top))
        means.at(i) += (*error - means.at(i)) / ++count;
    }
    if (count < 4) return std::nullopt;
  }
  return means;
}

Diagnosis by_prefixes(const CheckContext& context, double in_chat, std::array<double, 3> errors) {
  const auto [one, two, twenty] = errors;
  if (twenty < in_chat / 8)
    return {Cause::chat_template,
            fmt::format("Its logits are off by {:.2f} nats in a chat, and by {:.2f} on plain text.",
                        in_chat, twenty)};
  const std::string sign = fmt::format(
      "Its logits are off by {:.2f} nats after one token, {:.2f} after two and {:.2f} after "
      "twenty.",
      one, two, twenty);
  if (two < 0.35 * twenty) return {Cause::positions, sign};
  if (one < 0.45 * twenty) return {Cause::kv_cache, sign};
  if (one < 3 * twenty && is_mixture_of_experts(context.evidence)) return {Cause::experts, sign};
  const auto engine = [](const PlatformEvidence& of) {
    return of.profile.value_or(Profile{}).engine;
  };
  if (one < rounding_after_one &&
      engine(context.observed()) != engine(context.evidence.reference()))
    return {.sign = sign + " Between two engines, both the weights and the KV cache look so."};
  return {Cause::weights, sign};
}

Diagnosis of_drift_alone(const CheckContext& context) {
  const Answers answers = completed(context.observed(), Condition::alone);
  const std::optional<double> first = mean_logit_error(answers, {.to = 1});
  const std::optional<double> later = mean_logit_error(answers, {.from = 1});
  if (!later) return {.sign = "That takes logprobs from both servers."};
  if (divergence_of(answers).value() < drift_of(answers).low.value() / 20)
    return {Cause::sampler,
            "Its logprobs are right, but at temperature 0 it does not take the likeliest token."};
  if (first && *first < *later / 5)
    return {Cause::kv_cache, "Each answer's first token is right, and only decoding goes wrong."};
  if (const auto errors = prefix_errors(context)) return by_prefixes(context, *later, *errors);
  return {.sign =
              "That takes both servers in one run, with tokenizer routes and the completions API."};
}

// Whether every answer that shows the finding is to a prompt of this kind.
bool holds_for_prompts(const CheckContext& context, const Finding& finding, bool Prompt::* kind) {
  return !finding.answers.empty() && std::ranges::all_of(finding.answers, [&](int number) {
    const Answer* answer = find_item(context.observed().answers, number, &Answer::number);
    return answer != nullptr && answer->asked.prompt.*kind;
  });
}

bool leaves_calls_as_text(const TrafficDetails& traffic) {
  const SymptomRow* row = find_item(traffic.symptoms, Symptom::call_as_text, &SymptomRow::symptom);
  return row != nullptr && row->shown >= 4 &&
         row->shown * row->reference_answers >= 4 * row->reference_shown * row->answers;
}

// Nothing where the finding's own next step says as much as is known.
std::optional<Diagnosis> diagnose(const CheckContext& context, const Judgment& found,
                                  const Finding& finding) {
  const auto status = [&](std::string_view check) {
    const Finding* other = find_item(found.findings, check, &Finding::check);
    return other != nullptr ? other->status : Status::skipped;
  };
  if (finding.check == "prompt_parity") return Diagnosis{Cause::chat_template};
  if (finding.check == "alone" || finding.check == "precision") {
    if (status("prompt_parity") != Status::fail) return of_drift_alone(context);
    return Diagnosis{Cause::chat_template, "The model gets other tokens than on the reference."};
  }
  if (status("alone") == Status::fail) return std::nullopt;
  if (finding.check == "sampler" || finding.check == "sampling_settings")
    return Diagnosis{Cause::sampler};
  if (status("alone") == Status::pass && status("images") != Status::pass &&
      holds_for_prompts(context, finding, &Prompt::has_images))
    return Diagnosis{Cause::image_preprocessing, "It is right on text."};
  if (!from_name<Condition>(finding.check) && leaves_calls_as_text(found.get<Details>().traffic) &&
      holds_for_prompts(context, finding, &Prompt::has_tools))
    return Diagnosis{Cause::tool_parser, "It returns its calls as text."};
  return std::nullopt;
}

}  // namespace

void name_causes(const CheckContext& context, Judgment& found) {
  std::optional<Cause>& first = found.get<Details>().cause;
  for (Finding& finding : found.findings) {
    if (finding.status != Status::fail) continue;
    const std::optional<Diagnosis> diagnosis = diagnose(context, found, finding);
    if (!diagnosis) continue;
    const Cause cause = diagnosis->cause;
    const auto& [name, advice] = cause_words.at(static_cast<std::size_t>(cause));
    if (cause == Cause::unknown) {
      finding.next_step =
          fmt::format("The drift does not show its cause. {} {}", diagnosis->sign, advice);
    } else if (first == cause && !diagnosis->sign.empty()) {
      finding.next_step = fmt::format("This follows from {} too.", name);
    } else if (!diagnosis->sign.empty()) {
      finding.next_step = fmt::format("Likely cause: {}. {} {}", name, diagnosis->sign, advice);
    }
    if (first.value_or(Cause::unknown) == Cause::unknown) first = cause;
  }
}

}  // namespace shakedown::correctness
