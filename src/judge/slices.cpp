#include "judge/slices.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.hpp"

namespace shakedown {
namespace {

Slice make_slice(std::string label, int rung, Growth growth, Answers answers,
                 const Window& window = {}) {
  const Drift drift = drift_of(answers, window);
  growth.prompts = static_cast<int>(answers.size());
  return {std::move(label), rung, growth, std::move(answers), drift};
}

template <class Key>
std::map<int, Answers> grouped(const Answers& answers, Key key) {
  std::map<int, Answers> groups;
  for (const Answer* answer : answers) groups[key(answer->asked)].push_back(answer);
  return groups;
}

void add_ladder(const Answers& answers, Condition condition, std::vector<Slice>& slices) {
  if (condition == Condition::under_load) {
    for (auto& [streams, group] :
         grouped(answers, [](const Case& asked) { return asked.streams; })) {
      slices.push_back(make_slice(counted(streams, "stream"), streams,
                                  {.condition = condition, .streams = streams}, std::move(group)));
    }
  } else if (condition == Condition::long_prompts || condition == Condition::block_boundaries) {
    for (auto& [length, group] : grouped(answers, [](const Case& asked) { return asked.length; })) {
      slices.push_back(make_slice(counted(length, "prompt token"), length,
                                  {.condition = condition, .length = length}, std::move(group)));
    }
  } else if (condition == Condition::late_in_answer) {
    for (int from = 0, to = short_answer_tokens; from < 1 << 14; from = std::exchange(to, 2 * to)) {
      Slice slice = make_slice(fmt::format("answer tokens {} to {}", from + 1, to), from + 1,
                               {condition}, answers, {from, to});
      if (slice.drift.tokens > 0) slices.push_back(std::move(slice));
    }
  } else if (condition == Condition::warm_cache) {
    for (auto& [warm, group] :
         grouped(answers, [](const Case& asked) { return asked.warm ? 1 : 0; })) {
      slices.push_back(make_slice(warm == 1 ? "a warm cache" : "a cold cache", 0, {condition},
                                  std::move(group)));
    }
  }
}

void add_kinds(const Answers& answers, Condition condition, std::vector<Slice>& slices) {
  auto by_source =
      grouped(answers, [](const Case& asked) { return asked.prompt.line > 0 ? 1 : 0; });
  if (by_source.size() > 1) {
    slices.push_back(make_slice("the workload's own rows", 0, {.condition = condition, .own = true},
                                std::move(by_source[1])));
  }
  const int all_tokens = slices.front().drift.tokens;
  for (const Part part : all_of_enum<Part>()) {
    const Growth growth{.condition = condition, .own = part == Part::tool_call};
    Slice slice = make_slice(replace_all(name_of(part), "_", "-") + " tokens", 0, growth, answers,
                             {.part = part});
    if (slice.drift.tokens == all_tokens) break;
    if (slice.drift.tokens > 0) slices.push_back(std::move(slice));
  }
}

}  // namespace

std::vector<Slice> slices_of(const Answers& answers, Condition condition) {
  std::vector<Slice> slices{make_slice(label_of(condition), 0, {condition}, answers)};
  add_ladder(answers, condition, slices);
  add_kinds(answers, condition, slices);
  return slices;
}

std::string name_trigger(const std::vector<Slice>& slices) {
  const auto wrong = [](const Slice* slice) { return slice->fails || slice->suspicious; };
  std::vector<const Slice*> ladder;
  std::vector<std::string> named;
  for (const Slice& slice : std::span(slices).subspan(1)) {
    if (slice.rung > 0) ladder.push_back(&slice);
    if (wrong(&slice) && (slice.rung > 0 || ladder.empty())) named.push_back(slice.label);
  }
  const auto first = std::ranges::find_if(ladder, wrong);
  const Condition condition = slices.front().growth.condition;
  std::string whole = "wrong " + slices.front().label;
  if (named.empty() || (ladder.empty() && named.size() == slices.size() - 1 && named.size() > 1))
    return whole;
  if (ladder.empty()) return fmt::format("{}, on {}", whole, join(named, " and "));
  const bool onward = std::all_of(first, ladder.end(), wrong) && first + 1 != ladder.end();
  if (condition == Condition::late_in_answer)
    return fmt::format("{}, from token {}", whole, (*first)->rung);
  if (!onward) return fmt::format("{}, at {}", whole, join(named));
  return fmt::format("wrong from {} up", (*first)->label);
}

}  // namespace shakedown
