#include "stages/correctness/checks/context.hpp"

namespace shakedown::correctness {

const SampleRequest* NeededEvidence::doubt_alone() const {
  const auto doubt = std::ranges::find_if(samples, [](const SampleRequest& request) {
    return request.condition == Condition::alone && request.suspicious;
  });
  return doubt == samples.end() ? nullptr : &*doubt;
}

const Answer* CheckContext::control(const Answer& answer) const {
  const auto found = controls.find(identity(answer.asked));
  return found == controls.end() ? nullptr : found->second;
}

bool CheckResult::has_controls(const CheckContext& context, const Answers& answers,
                               std::size_t most) {
  const std::size_t before = needs.controls.size();
  for (std::size_t i = 0; i < std::min(most, answers.size()); ++i) {
    if (context.control(*answers[i]) == nullptr) needs.controls.push_back(answers[i]);
  }
  return needs.controls.size() == before;
}

Finding& CheckResult::add(std::string check, Area area, Status status, std::string summary,
                          std::string next_step) {
  if (status == Status::pass) next_step.clear();
  return findings.emplace_back(Finding{Stage::correctness, std::move(check), status, area,
                                       std::move(summary), std::move(next_step)});
}

Answers traffic_answers(const PlatformEvidence& evidence) {
  Answers answers;
  for (const Answer& answer : evidence.answers) {
    if (answer.asked.traffic) answers.push_back(&answer);
  }
  return answers;
}

Answers completed(const PlatformEvidence& evidence, std::optional<Condition> condition) {
  Answers answers;
  for (const Answer& answer : evidence.answers) {
    const bool wanted = condition
                            ? answer.asked.condition == *condition
                            : answer.asked.condition != Condition::sampled && !answer.asked.traffic;
    if (wanted && answer.outcome.completed()) answers.push_back(&answer);
  }
  return answers;
}

std::vector<int> numbers_of(const Answers& answers, std::size_t most) {
  std::vector<int> numbers;
  for (std::size_t i = 0; i < std::min(most, answers.size()); ++i)
    numbers.push_back(answers[i]->number);
  return numbers;
}

std::string label_of(Condition condition) {
  constexpr auto labels = std::to_array<std::string_view>(
      {"alone", "under load", "on long prompts", "at block boundaries", "in long answers",
       "with the prefix cache", "with images", "with logprobs off", "between unlike requests",
       "when sampling", "on task rows", "in real traffic", "after thinking"});
  static_assert(labels.size() == enum_size<Condition>);
  return std::string(labels.at(static_cast<std::size_t>(condition)));
}

}  // namespace shakedown::correctness
