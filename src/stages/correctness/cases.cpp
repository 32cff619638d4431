#include "stages/correctness/cases.hpp"

#include "base/json.hpp"
#include "base/random.hpp"
#include "measure/margin.hpp"
#include "workload/builtin.hpp"
#include "workload/request_settings.hpp"

namespace shakedown::correctness {
namespace {

constexpr int shortest_long_prompt = 180;

int smaller_context(const Evidence& evidence, const Platform& platform, int unknown) {
  int context = 1 << 24;
  for (const auto* profile : {&evidence.of(platform.name).profile, &evidence.reference().profile}) {
    if (*profile) context = std::min(context, (*profile)->context.value_or(unknown));
  }
  return context;
}

// A model may begin all its thinking with the same words, which no fault would change. The
// reference's first answers show that, and answers are then cut later.
int short_answer_for(const PlatformEvidence& reference) {
  constexpr std::size_t sample = 8;
  if (!reference.profile || !reference.profile->reasons || reference.answers.size() < sample)
    return short_answer_tokens;
  int open = 0;
  for (const Answer& answer : std::span(reference.answers).first(sample)) {
    if (answer.reply.picks.empty()) return short_answer_tokens;
    for (const Pick& pick : answer.reply.picks) open += is_open({.top = pick.top}) ? 1 : 0;
  }
  return short_answer_tokens * (std::cmp_less(open, 5 * sample) ? 4 : 1);
}

Prompt sized_prompt(const Profile& profile, int tokens, std::uint64_t seed) {
  const double words = (tokens - profile.long_prompt_overhead) / profile.tokens_per_word;
  return long_prompt(std::max(1, static_cast<int>(std::lround(words))), seed);
}

// A row is sent unchanged once. After that it gets a tag, so that no cache has seen it.
Prompt workload_row(const std::vector<const Prompt*>& rows, Condition condition, int index) {
  const int round = index / static_cast<int>(rows.size());
  const Prompt& row = *rows[index % rows.size()];
  const bool first_use = condition == Condition::alone || condition == Condition::images;
  if (condition == Condition::task || (first_use && round == 0)) return row;
  return with_cache_buster(
      row, fmt::format("{}{}", static_cast<char>('a' + static_cast<int>(condition)), round));
}

Prompt fresh_builtin(const Plan& plan, Condition condition, int index) {
  const auto start = static_cast<int>(mix(plan.seed, name_of(condition)) % builtin_prompt_count);
  // Conditions draw on different thirds of the set. A larger sample reuses prompts with tags.
  constexpr int share = builtin_prompt_count / 3;
  const int lane =
      condition == Condition::alone ? 0 : 1 + static_cast<int>(condition != Condition::under_load);
  const int offset =
      condition == Condition::sampled || condition == Condition::after_thinking ? start % share : 0;
  Prompt prompt = builtin_prompt(
      (((plan.seed % builtin_prompt_count) * 211) + (lane * share) + ((offset + index) % share)) %
      builtin_prompt_count);
  return index < share ? prompt
                       : with_cache_buster(std::move(prompt), std::to_string(index / share));
}

// Cache cases come in threes: a cold prompt, the same again, and one that shares its prefix.
void make_cached(const CaseSource& source, int index, Case& asked) {
  const int round = index / 3;
  const int length = source.lengths.cached - (round % 3 * 27);
  asked.prompt = sized_prompt(source.profile, length, mix(mix(source.plan.seed, "cache"), round));
  if (index % 3 == 2) asked.prompt = plain_prompt(asked.prompt.text + " Use many details.");
  asked.warm = index % 3 > 0;
}

}  // namespace

SampleBudget sample_budget(const Plan& plan) {
  const int fewest = plan.requirements.correctness.prompts;
  // A sample with no drift at all bounds it at about 23 nats over its tokens.
  const auto needed = static_cast<int>(
      std::min(2000.0, 23 / plan.requirements.correctness.drift / short_answer_tokens));
  if (plan.quick)
    return {128, std::max(256, 2 * std::max(fewest, needed)), std::max(48, needed / 3), 64, 2, 10};
  return {512, std::max(1024, 4 * std::max(fewest, needed)), std::max(192, needed), 400, 4, 4};
}

RowPool pool_of(const Workload& workload, int seed) {
  std::vector<const Prompt*> rows;
  std::set<std::string> identities;
  for (const Prompt& row : workload.rows) {
    if (identities.insert(identity(row)).second) rows.push_back(&row);
  }
  Random(mix(seed, "rows")).shuffle(rows);
  RowPool pool;
  for (const Prompt* row : rows) {
    (row->has_images ? pool.images : pool.text).push_back(row);
    if (row->expected || !row->schema.empty() || row->has_tools) pool.tasks.push_back(row);
  }
  return pool;
}

WorkloadFacts facts_of(const Workload& workload) {
  const RowPool pool = pool_of(workload, 0);
  std::vector<std::string> tenants = collect(workload.tenants, &Tenant::name);
  return {.name = workload.name,
          .digest = digest_of(workload),
          .rows = static_cast<int>(workload.rows.size()),
          .text_rows = static_cast<int>(pool.text.size()),
          .image_rows = static_cast<int>(pool.images.size()),
          .task_rows = static_cast<int>(pool.tasks.size()),
          .chat_only = needs_chat(workload),
          .tenants = std::move(tenants),
          .requests = static_cast<int>(workload.turns.size()),
          .lengths_only = !workload.name.empty() && workload.rows.empty()};
}

CaseLengths lengths_for(const Evidence& evidence, const Platform& platform) {
  const Plan& plan = evidence.plan();
  const std::optional<int> required = plan.requirements.context;
  const int context = smaller_context(evidence, platform, required.value_or(2048));
  CaseLengths lengths{.short_answer = short_answer_for(evidence.reference()), .context = context};
  // Room for the answer, and for the reference's tokens past its end.
  const int longest = std::min(context - lengths.short_answer + short_answer_tokens,
                               required.value_or(plan.quick ? 1024 : 4096)) -
                      (2 * short_answer_tokens);
  // The sweep avoids powers of two, which hide faults.
  for (int length = longest; length >= shortest_long_prompt; length = length * 10 / 23)
    lengths.sweep.insert(lengths.sweep.begin(), length);
  const auto offsets = plan.quick ? std::vector{0, 1, 5} : std::vector{-1, 0, 1, 2, 5, 9};
  for (int block = 128; block <= (plan.quick ? 256 : 1024); block *= 2) {
    for (const int offset : offsets) {
      if (block + offset <= longest) lengths.boundaries.push_back(block + offset);
    }
  }
  if (longest >= shortest_long_prompt)
    lengths.cached = std::min(longest - 8, plan.quick ? 197 : 518);
  const int answer = std::min({plan.workload.max_tokens, plan.quick ? 256 : 4096, context - 128});
  if (answer >= 2 * short_answer_tokens) lengths.long_answer = answer;
  // The reference sets the room, so that a candidate which never stops can't claim more.
  const auto& known = evidence.reference().profile ? evidence.reference().profile
                                                   : evidence.of(platform.name).profile;
  if (known && known->reasons)
    lengths.whole_answer =
        std::min(room_to_think(*known), smaller_context(evidence, platform, 1 << 16) * 3 / 4);
  return lengths;
}

Case make_case(const CaseSource& source, Condition condition, bool from_workload, int length,
               int index) {
  const Plan& plan = source.plan;
  const std::uint64_t seed = mix(mix(mix(plan.seed, name_of(condition)), length), index);
  Case asked{.condition = condition,
             .length = length,
             .max_tokens = source.lengths.short_answer,
             .logprobs = condition != Condition::logprobs_off};
  if (from_workload) {
    const RowPool& pool = source.pool;
    const auto& special = condition == Condition::images ? pool.images : pool.tasks;
    asked.prompt = workload_row(
        condition == Condition::images || condition == Condition::task ? special : pool.text,
        condition, index);
    const int allowed = asked.prompt.max_tokens.value_or(plan.workload.max_tokens);
    // Some servers show nothing of a call that was cut.
    const bool must_end = condition == Condition::task || asked.prompt.has_tools;
    asked.max_tokens = must_end ? allowed : std::min(allowed, asked.max_tokens);
  } else if (length > 0) {
    asked.prompt = sized_prompt(source.profile, length, seed);
  } else if (condition == Condition::warm_cache) {
    make_cached(source, index, asked);
  } else if (condition == Condition::isolation) {
    asked.code_word = code_word(seed);
    // A short request after a long one finds the most stale cache.
    asked.prompt = code_word_prompt(asked.code_word, index % 2 == 0 ? 66 : 0);
  } else if (condition == Condition::late_in_answer) {
    asked.prompt = story_prompt(index + (plan.seed % 997));
    asked.max_tokens = source.lengths.long_answer;
  } else {
    asked.prompt = fresh_builtin(plan, condition, index);
  }
  if (condition == Condition::after_thinking) asked.max_tokens = source.lengths.whole_answer;
  return asked;
}

bool is_steered(const Case& asked) {
  if (asked.condition != Condition::task) return false;
  const json::object options = parse_object(asked.prompt.options);
  const bool forced = options.contains("tool_choice") && options.at("tool_choice") != "auto";
  return forced || options.contains("response_format") || options.contains("stop");
}

bool can_be_scored(const Evidence& evidence, const Platform& platform) {
  return std::ranges::all_of(std::array{&evidence.of(platform.name), &evidence.reference()},
                             [](const PlatformEvidence* each) {
                               return !each->profile || decodes_greedily(*each->profile);
                             });
}

bool awaits_score(const Answer& answer) {
  if (!answer.outcome.completed() || answer.score) return false;
  // A forced tool call comes parsed, with no tokens to score.
  return !is_steered(answer.asked) ||
         (!answer.asked.prompt.schema.empty() && !answer.asked.prompt.has_tools);
}

bool is_main(const Plan& plan, Condition condition) {
  return condition == Condition::alone || condition == Condition::under_load ||
         (condition == Condition::logprobs_off && !plan.quick);
}

Generation generation_for(const Case& asked, const Profile& profile, bool is_reference) {
  if (asked.traffic) {
    return {.prompt = asked.prompt,
            .max_tokens = asked.max_tokens,
            .streamed = asked.traffic->label.has(RequestTrait::streamed),
            .as_written = true,
            .extra = sampler_fields(asked.prompt)};
  }
  const int top_count = asked.logprobs ? std::min(profile.top_logprobs, is_reference ? 20 : 5) : 0;
  // Streams drop the logprobs of tokens that a parser holds back.
  const bool parsed = asked.prompt.has_tools || profile.reasons;
  return {.prompt = asked.prompt,
          .max_tokens = asked.max_tokens,
          .streamed = !parsed || top_count == 0,
          .top_logprobs = is_steered(asked) ? 0 : top_count,
          .unsteered = !is_steered(asked),
          .extra = asked.condition == Condition::sampled ? R"({"temperature":1})"
                                                         : R"({"temperature":0})"};
}

}  // namespace shakedown::correctness
