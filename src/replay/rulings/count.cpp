// Faults that strike some answers and spare the rest: how many now, against how many in the run.

#include "base/text.hpp"
#include "measure/degeneration.hpp"
#include "replay/rulings/ruling.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stats/distributions.hpp"

namespace shakedown::replay {
namespace {

struct FaultCount {
  int hits = 0;
  int trials = 0;
};

bool counts_tokens(FaultKind fault) {
  return fault == FaultKind::wild_tokens || fault == FaultKind::drift;
}

// The share of trials in which a sound server shows the same.
double background_rate(const Reproducer& reproducer) {
  if (counts_tokens(reproducer.fault)) return 1e-5;
  if (reproducer.fault == FaultKind::leak) return 0;
  if (reproducer.fault == FaultKind::failure) return reproducer.plan().requirements.error_limit();
  // After the first split, an honest server's thinking takes a course of its own.
  if (reproducer.fault == FaultKind::thinking) return 0.4;
  if (reproducer.fault == FaultKind::task)
    return reproducer.finding.check == "task_decisions" ? 0.15 : 0.03;
  const Answers controls = correctness::completed(reproducer.run().reference());
  const auto flawed = std::ranges::count_if(controls, [](const Answer* answer) {
    return std::ranges::any_of(all_of_enum<Flaw>(),
                               [&](Flaw flaw) { return has_flaw(*answer, flaw); });
  });
  return std::max(0.002, static_cast<double>(flawed) / std::max<double>(1, std::ssize(controls)));
}

std::string_view fault_words(FaultKind fault) {
  if (counts_tokens(fault)) return "hold a token that the reference finds all but impossible";
  if (fault == FaultKind::leak) return "hold another request's code word";
  if (fault == FaultKind::thinking) return "think far longer or shorter than the reference";
  if (fault == FaultKind::task) return "are wrong where the reference was right";
  return fault == FaultKind::degeneration ? "loop, are empty or cut, or hold a stray script"
                                          : "failed";
}

// A request that the server refused is refused every time, however few of them there are.
bool were_all_refused(const ReplayContext& context) {
  const Reproducer& reproducer = context.reproducer;
  return reproducer.fault == FaultKind::failure &&
         std::ranges::all_of(reproducer.batches, [&](const Batch& batch) {
           return std::ranges::all_of(batch.requests, [&](const StoredRequest& original) {
             return original.answer.outcome.refused() ||
                    !is_faulty(reproducer, original, original.answer).value_or(false);
           });
         });
}

// Adds one answer to `count`, and returns whether it shows the fault.
bool count_answer(const Reproducer& reproducer, const StoredRequest& original, const Answer& answer,
                  bool refusals_only, FaultCount& count) {
  const std::optional<bool> faulty = is_faulty(reproducer, original, answer);
  if (!faulty || (refusals_only && !original.answer.outcome.refused())) return false;
  count.hits += *faulty ? 1 : 0;
  count.trials += counts_tokens(reproducer.fault)
                      ? std::max(margins_of({&answer}).front().tokens, *faulty ? 1 : 0)
                      : 1;
  return *faulty;
}

// Stored scores know only the reference's likeliest tokens, so any other may be a wild one.
bool has_unscored_token(const Observation* observed) {
  return observed->answer.score && observed->answer.score->from_stored_run &&
         std::ranges::any_of(observed->answer.score->positions, [](const Position& position) {
           return !position.token.logprob && position.top.size() > 1 && !position.alternative;
         });
}

bool rules_out(const FaultCount& now, const FaultCount& then, double background) {
  if (now.trials == 0 || then.hits == 0 || now.hits > background * now.trials) return false;
  const double least = then.hits == then.trials ? 0.5 : 0;
  const double share = std::max(least, share_lower_bound(then.hits, then.trials, 0.1));
  return 1 - binomial_tail(now.hits + 1, now.trials, share) < gone_alpha;
}

}  // namespace

Ruling rule_on_count(const ReplayContext& context) {
  const Reproducer& reproducer = context.reproducer;
  const bool refusals_only = were_all_refused(context);
  FaultCount then;
  for (const Batch& batch : context.batches) {
    for (const StoredRequest& original : batch.requests)
      count_answer(reproducer, original, original.answer, refusals_only, then);
  }
  Ruling ruling;
  FaultCount now;
  // A model that loops on one prompt by itself does so in every round.
  std::set<std::pair<const StoredRequest*, std::string>> events;
  for (const Observation* observed : context.observed) {
    if (!count_answer(reproducer, *observed->original, observed->answer, refusals_only, now))
      continue;
    const bool repeats = reproducer.fault != FaultKind::failure;
    events.emplace(observed->original,
                   repeats ? observed->answer.reply.text : std::to_string(now.hits));
    if (ruling.examples.size() < most_examples &&
        !has_item(ruling.examples, observed->original, &Example::original))
      ruling.examples.push_back(example_of(reproducer, *observed));
  }
  ruling.observed =
      fmt::format("{} of {} {}; in the run, {} of {}", now.hits,
                  counted(std::ssize(context.observed), "request"), fault_words(reproducer.fault),
                  then.hits, requests_in(context.batches));
  const double background = background_rate(reproducer);
  const auto distinct = static_cast<int>(events.size());
  if (distinct > 0 &&
      (background <= 0 || binomial_tail(distinct, now.trials, background) < present_alpha)) {
    ruling.status = FaultStatus::present;
  } else if (counts_tokens(reproducer.fault) &&
             std::ranges::any_of(context.observed, has_unscored_token)) {
    ruling.observed += "; but stored scores can't weigh some tokens. Add --reference URL";
  } else if (rules_out(now, then, background)) {
    ruling.status = FaultStatus::gone;
  } else {
    ruling.observed += "; that is too few to tell";
  }
  return ruling;
}

}  // namespace shakedown::replay
