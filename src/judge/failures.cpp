// Requests of the correctness stage that got no answer. They can't be scored, so without this
// check a platform could pass by failing whatever it would get wrong.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "judge/inquiry.hpp"
#include "stats/distributions.hpp"

namespace shakedown {
namespace {

constexpr std::size_t most_controls = 16;

// Turning work away under load is a matter of capacity. A task row has been asked again alone.
bool was_busy(const Answer& answer) {
  return answer.asked.streams > shared_streams && answer.outcome.shed() &&
         answer.asked.condition != Condition::task;
}

// A long queue and a hang look the same, unless nothing at all came through at that load.
bool may_have_queued(const Answer& failed, const std::vector<Answer>& answers) {
  return failed.asked.streams > 8 && failed.outcome.ending == Ending::no_first_token &&
         std::ranges::any_of(answers, [&](const Answer& answer) {
           return answer.asked.streams == failed.asked.streams && answer.outcome.completed();
         });
}

struct Tries {
  Growth where;
  Answers failed;
};

// The condition, or length within one, whose failures are least likely to be chance.
Tries worst_tries(const Inquiry& inquiry, double allowed, double& chance) {
  std::map<std::pair<int, int>, Tries> groups;
  for (const Answer& answer : inquiry.own().answers) {
    const Answer* control = answer.outcome.completed() ? nullptr : inquiry.control(answer);
    const bool excused = was_busy(answer) || answer.outcome.ending == Ending::client_fault ||
                         (control != nullptr && control->outcome.refused());
    if (excused) continue;
    const int condition = static_cast<int>(answer.asked.condition);
    for (const auto& key :
         std::set<std::pair<int, int>>{{-1, 0}, {condition, 0}, {condition, answer.asked.length}}) {
      Tries& tries = groups[key];
      if (!answer.outcome.completed() && tries.failed.empty())
        tries.where = {.condition = answer.asked.condition,
                       .length = key.second,
                       .suspicious = true,
                       .prompts = tries.where.prompts};
      if (!answer.outcome.completed()) tries.failed.push_back(&answer);
      ++tries.where.prompts;
    }
  }
  Tries worst = groups[{-1, 0}];
  for (const auto& [key, tries] : groups) {
    const double tail = tries.failed.empty() ? 1
                                             : binomial_tail(static_cast<int>(tries.failed.size()),
                                                             tries.where.prompts, allowed);
    if (tail < chance) worst = tries;
    chance = std::min(chance, tail);
  }
  return worst;
}

}  // namespace

void check_failures(Inquiry& inquiry) {
  const std::vector<Answer>& answers = inquiry.own().answers;
  double chance = 1;
  const Tries worst =
      worst_tries(inquiry, inquiry.evidence.plan().requirements.error_limit(), chance);
  const auto answered = std::ranges::count_if(
      answers, [](const Answer& answer) { return answer.outcome.completed(); });
  Finding& finding = inquiry.add(
      "answered", Area::observability, answered > 0 ? Status::pass : Status::inconclusive,
      fmt::format("{} of {} were answered", answered, counted(std::ssize(answers), "request")));
  finding.samples = static_cast<int>(answers.size());
  if (worst.failed.empty()) {
    if (answered < std::ssize(answers))
      finding.summary += "; it was too busy for the others, or the reference refuses them too";
    return;
  }
  const Answer& first = *worst.failed.front();
  finding.answers = numbers_of(worst.failed);
  const bool one_condition = std::ranges::all_of(worst.failed, [&](const Answer* answer) {
    return answer->asked.condition == first.asked.condition;
  });
  const std::string where =
      (one_condition ? " " + label_of(first.asked.condition) : "") +
      (worst.where.length > 0 ? fmt::format(", at {} prompt tokens", worst.where.length) : "");
  finding.summary =
      fmt::format("{} of {} failed{}, as with: {}", worst.failed.size(),
                  counted(worst.where.prompts, "request"), where, describe(first.outcome));
  // A row that it refuses, and the reference serves, is refused every time.
  const bool own_refused = std::ranges::any_of(worst.failed, [](const Answer* answer) {
    return answer->asked.prompt.line > 0 && answer->outcome.refused();
  });
  if (chance > 0.03 && !own_refused) return;
  finding.status = Status::inconclusive;
  finding.next_step = "Read the server's log for these requests.";
  if (std::ranges::all_of(
          worst.failed, [&](const Answer* answer) { return may_have_queued(*answer, answers); })) {
    finding.next_step = "If they were only waiting in its queue, raise `timeouts.first_token`.";
    return;
  }
  const bool clear = chance < fail_alpha / 10 || own_refused;
  if (!clear) inquiry.needs.more.push_back(worst.where);
  if (!inquiry.has_controls(worst.failed, most_controls)) return;
  const auto served = std::ranges::count_if(worst.failed, [&](const Answer* answer) {
    const Answer* control = inquiry.control(*answer);
    return control != nullptr && control->outcome.completed();
  });
  if (2 * served <= std::min<std::ptrdiff_t>(most_controls, std::ssize(worst.failed))) {
    finding.summary += "; the reference fails them too";
  } else if (clear) {
    finding.status = Status::fail;
    inquiry.needs.settled |= first.asked.condition == Condition::alone &&
                             4 * std::ssize(worst.failed) > worst.where.prompts;
  }
}

}  // namespace shakedown
