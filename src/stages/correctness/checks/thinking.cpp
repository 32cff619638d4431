// How long a model thinks, against the reference on the same prompts. A server that runs at another
// effort, or whose thinking goes round in circles, writes tokens that the reference finds likely.
// Drift misses that, though it sets both the quality of an answer and its cost.

#include "base/json.hpp"
#include "base/text.hpp"
#include "protocol/reply_reader.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stats/distributions.hpp"

namespace shakedown::correctness {
namespace {

// Neighboring levels of effort differ by 2 times or more.
constexpr double most_ratio = 1.5;
// Keeps a few tokens more or less from looking like a large ratio.
constexpr double token_offset = 8;

double thinking_tokens(const Reply& reply) {
  if (reply.usage.reasoning_tokens) return *reply.usage.reasoning_tokens;
  const auto thought = static_cast<double>(reply.reasoning.size() +
                                           std::min(end_of_thinking(reply), reply.text.size()));
  const double all = static_cast<double>(reply.reasoning.size() + reply.text.size()) +
                     sum_of(reply.tool_calls, [](const ToolCall& call) {
                       return call.name.size() + call.arguments.size();
                     });
  return all > 0 ? reply.usage.output_tokens.value_or(static_cast<int>(all / 4)) * thought / all
                 : 0;
}

double log_ratio(const Answer& answer, const Answer& control) {
  return std::log((thinking_tokens(answer.reply) + token_offset) /
                  (thinking_tokens(control.reply) + token_offset));
}

// " at high effort", where the platform's requests name one.
std::string effort_in_words(const Platform* platform) {
  if (platform == nullptr) return "";
  const json::value body = parse_object(platform->extra_body);
  for (const json::value* effort :
       {&member(body, "reasoning_effort"), &member(member(body, "reasoning"), "effort"),
        &member(member(body, "chat_template_kwargs"), "reasoning_effort")}) {
    if (effort->is_string()) return fmt::format(" at {} effort", printable(text_of(*effort), 20));
  }
  return "";
}

struct Lengths {
  double own = 0;  // Tokens of thinking, in all.
  double reference = 0;
  std::vector<Cluster> log_ratios;
  Answers endless;  // They reached the limit, and the reference's did not.
  int endless_on_reference = 0;
};

Lengths compare_lengths(const CheckContext& context, const Answers& answers) {
  Lengths lengths;
  for (const Answer* answer : answers) {
    const Answer* control = context.control(*answer);
    if (control == nullptr || !control->outcome.completed()) continue;
    lengths.own += thinking_tokens(answer->reply);
    lengths.reference += thinking_tokens(control->reply);
    lengths.log_ratios.push_back({log_ratio(*answer, *control), 1});
    if (answer->reply.was_cut() && !control->reply.was_cut()) lengths.endless.push_back(answer);
    lengths.endless_on_reference += control->reply.was_cut() && !answer->reply.was_cut() ? 1 : 0;
  }
  return lengths;
}

}  // namespace

bool thinks_otherwise(const Answer& answer, const Answer& control) {
  return std::abs(log_ratio(answer, control)) > std::log(most_ratio) ||
         (answer.reply.was_cut() && !control.reply.was_cut());
}

CheckResult check_thinking(const CheckContext& context) {
  CheckResult out;
  const Answers answers = completed(context.observed(), Condition::after_thinking);
  if (answers.empty()) return out;
  const bool has_all = out.has_controls(context, answers, answers.size());
  const Lengths lengths = compare_lengths(context, answers);
  Finding& finding = out.add("thinking_length", Area::advanced_features, Status::inconclusive,
                             "the reference has not answered these prompts",
                             "Run again with --resume, or make the stored run again.");
  RatioEstimate apart = ratio_of(lengths.log_ratios);
  const int pairs = finding.samples = apart.clusters;
  if (pairs == 0) return out;
  const Plan& plan = context.evidence.plan();
  const double ratio = std::exp(apart.value());
  const double spread =
      pairs < 2 ? HUGE_VAL
                : std::exp(t_critical(pairs - 1, pass_alpha) * std::sqrt(apart.variance) / pairs);
  finding.measured(Interval{ratio, ratio / spread, ratio * spread}, most_ratio, "");
  apart.sum = std::abs(apart.sum);
  const auto endless = static_cast<int>(lengths.endless.size());
  const double endless_chance =
      endless == 0 ? 1 : binomial_tail(endless, endless + lengths.endless_on_reference, 0.5);
  finding.explain(
      fmt::format("it thinks for {:.0f} tokens{}, and the reference for {:.0f}{}, over {}",
                  lengths.own / pairs, effort_in_words(&context.platform),
                  lengths.reference / pairs, effort_in_words(find_platform(plan, plan.reference)),
                  counted(pairs, "prompt")),
      "Give both servers the same reasoning effort, thinking budget, chat template and end "
      "tokens.");
  if (endless > lengths.endless_on_reference) {
    finding.summary += fmt::format("; {} did not stop within {} tokens, where the reference did",
                                   endless, answers.front()->asked.max_tokens);
    finding.answers = numbers_of(lengths.endless);
  }
  const bool looks_apart =
      apart.value() > std::log(most_ratio) ||
      (apart.value() > std::log(most_ratio) / 2 && chance_above(apart, 0) < pass_alpha &&
       std::exp(apart.value()) * spread > most_ratio);
  if (endless_chance < fail_alpha || chance_above(apart, std::log(most_ratio)) < fail_alpha) {
    finding.status = Status::fail;
  } else if (looks_apart || endless_chance < 0.2) {
    if (has_all)
      out.needs.samples.push_back(
          {.condition = Condition::after_thinking, .suspicious = true, .prompts = pairs});
  } else {
    finding.set(Status::pass, finding.summary);
  }
  return out;
}

}  // namespace shakedown::correctness
