// Whether both platforms feed the model the same tokens.

#include "base/json.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "stages/correctness/checks/context.hpp"

namespace shakedown::correctness {
namespace {

constexpr int most_uncounted = 4;

struct Parity {
  int by_ids = 0;
  int by_count = 0;
  std::string difference;
  bool is_with_tools = false;  // The difference is in a request that has tools.
  std::vector<int> answers;
  std::string cut_by_reference;
  std::string spacing;     // A difference in blank lines or spaces alone.
  int spacing_tokens = 0;  // The most tokens that this adds to one conversation, or takes from it.
  int uncounted = 0;       // By how much the counts of the same ids differ.
};

// Some templates write today's date into the prompt, and two runs may fall on different days.
std::string without_dates(std::string text) {
  static const RE2 date(R"(\d{4}-\d\d-\d\d|\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4})");
  RE2::GlobalReplace(&text, date, "");
  return text;
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\n'; });
  return text;
}

std::string first_difference(const Rendering& candidate, const Rendering& reference) {
  const auto at = static_cast<std::size_t>(
      std::ranges::mismatch(candidate.text, reference.text).in1 - candidate.text.begin());
  if (candidate.text == reference.text) return "the same text becomes other token ids";
  const auto excerpt = [&](const std::string& text) {
    return printable(valid_utf8(text.substr(at - std::min<std::size_t>(at, 12), 60)));
  };
  return fmt::format("it has {} where the reference has {}", quoted_text(excerpt(candidate.text)),
                     quoted_text(excerpt(reference.text)));
}

// Engines disagree on whether a start token counts, and some leave out what was cached.
bool counts_agree(const Usage& candidate, int reference, int slack = 0) {
  const int count = candidate.prompt_tokens.value_or(reference);
  return std::abs(count - reference) <= 1 + slack ||
         count + candidate.cached_tokens.value_or(0) == reference;
}

void compare_renderings(const Rendering& candidate, const Rendering& reference, Parity& parity) {
  if (!candidate.ids.empty() && !reference.ids.empty()) {
    ++parity.by_ids;
    const bool only_dates = candidate.text != reference.text &&
                            without_dates(candidate.text) == without_dates(reference.text);
    const bool only_spacing =
        candidate.text != reference.text && without_spaces(without_dates(candidate.text)) ==
                                                without_spaces(without_dates(reference.text));
    const auto apart =
        static_cast<int>(std::abs(std::ssize(candidate.ids) - std::ssize(reference.ids)));
    if (only_spacing) parity.spacing_tokens = std::max(parity.spacing_tokens, apart);
    if (candidate.ids != reference.ids && !only_dates)
      (only_spacing ? parity.spacing : parity.difference) =
          fmt::format("for {}, {}", candidate.sample, first_difference(candidate, reference));
  }
  if (!candidate.tokens || !reference.tokens || !parity.difference.empty()) return;
  ++parity.by_count;
  // Some servers leave the last few tokens of a template out of their count.
  const int apart = std::abs(*candidate.tokens - *reference.tokens);
  if (!candidate.ids.empty() && candidate.ids == reference.ids && apart <= most_uncounted &&
      std::max(*candidate.tokens, *reference.tokens) <= std::ssize(candidate.ids))
    parity.uncounted = std::max(parity.uncounted, apart);
  if (!counts_agree({candidate.tokens}, *reference.tokens,
                    parity.spacing_tokens + parity.uncounted)) {
    parity.difference = fmt::format("{} takes {} prompt tokens, and {} on the reference",
                                    candidate.sample, *candidate.tokens, *reference.tokens);
  }
}

// The workload's own tools, images and lengths may be rendered otherwise, or cut.
void compare_answers(const Answers& answers, Parity& parity) {
  for (const Answer* answer : answers) {
    const Usage& usage = answer->reply.usage;
    if (!answer->score || !answer->score->prompt_tokens || !usage.prompt_tokens) continue;
    ++parity.by_count;
    const Prompt& prompt = answer->asked.prompt;
    const auto messages =
        parity.spacing_tokens > 0
            ? static_cast<int>(items(parse_json(prompt.messages).value_or(nullptr)).size())
            : 0;
    if (counts_agree(usage, *answer->score->prompt_tokens,
                     (messages * parity.spacing_tokens) + parity.uncounted))
      continue;
    // No template difference explains 10% fewer tokens of plain text, so the reference cut it.
    const bool cut = !prompt.has_tools && !prompt.has_images &&
                     10 * *answer->score->prompt_tokens < 9 * *usage.prompt_tokens;
    if (!cut && parity.answers.size() < 5) parity.answers.push_back(answer->number);
    std::string& difference = cut ? parity.cut_by_reference : parity.difference;
    if (!difference.empty()) continue;
    parity.is_with_tools |= prompt.has_tools;
    const int line = prompt.line;
    difference = fmt::format("{} takes {} prompt tokens, and {} on the reference",
                             line > 0 ? fmt::format("the workload's line {}", line)
                                      : "a request " + label_of(answer->asked.condition),
                             *usage.prompt_tokens, *answer->score->prompt_tokens);
  }
}

}  // namespace

CheckResult check_parity(const CheckContext& context) {
  CheckResult out;
  const Profile candidate = context.observed().profile.value_or(Profile{});
  const Profile reference = context.evidence.reference().profile.value_or(Profile{});
  Parity parity;
  for (const Rendering& rendering : candidate.renderings) {
    const auto same = std::ranges::find(reference.renderings, rendering.sample, &Rendering::sample);
    if (same != reference.renderings.end() && parity.difference.empty())
      compare_renderings(rendering, *same, parity);
  }
  compare_answers(completed(context.observed()), parity);
  const auto add = [&](Status status, std::string summary) -> Finding& {
    return out.add("prompt_parity", Area::ecosystem, status, std::move(summary),
                   "Give both the same chat template, tokenizer and context length.");
  };
  if (!parity.difference.empty()) {
    Finding& finding = add(Status::fail, "the model gets other input: " + parity.difference);
    finding.answers = parity.answers;
    if (parity.is_with_tools)
      finding.next_step +=
          " A gateway may also rewrite tools: LiteLLM drops `additionalProperties`.";
  } else if (!parity.cut_by_reference.empty()) {
    add(Status::inconclusive, "the reference seems to cut prompts: " + parity.cut_by_reference);
  } else if (!parity.spacing.empty()) {
    add(Status::skipped,
        "the templates differ only in spacing, so drift decides: " + parity.spacing)
        .next_step.clear();
    out.notes.push_back(
        "Its chat template differs from the reference's in spacing: " + parity.spacing + ".");
  } else if (parity.by_ids + parity.by_count == 0) {
    add(Status::skipped,
        "the two servers share neither token ids nor token counts, so only drift can show a wrong "
        "template")
        .next_step.clear();
    out.not_examined.emplace_back("template and tokenizer parity");
  } else if (parity.by_ids == 0) {
    add(Status::skipped, fmt::format("token counts match on {}, but the two servers share no token "
                                     "ids, so only drift can show other tokens",
                                     counted(parity.by_count, "prompt")))
        .next_step.clear();
    out.not_examined.emplace_back("token ids");
  } else {
    add(Status::pass,
        fmt::format("the same input: token ids match on {}, and counts on {}",
                    counted(parity.by_ids, "conversation"), counted(parity.by_count, "prompt")))
        .samples = parity.by_count;
  }
  return out;
}

}  // namespace shakedown::correctness
