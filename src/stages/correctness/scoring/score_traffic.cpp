// Scoring of real traffic, which carries the user's own settings. The reference gives raw
// probabilities, by whichever route suits the request. The settings then set a floor under each
// token: a penalty may rightly hold back a token that was used, and a sampler may rightly draw any
// that its cuts leave. Only what lies below that floor is a margin.

#include "base/random.hpp"
#include "base/text.hpp"
#include "measure/degeneration.hpp"
#include "measure/margin.hpp"
#include "stages/correctness/measure/sampler.hpp"
#include "stages/correctness/scoring/scoring.hpp"
#include "workload/request_settings.hpp"

namespace shakedown::correctness {
namespace {

// A sampled answer costs a request for every few tokens, unless prompt logprobs score it.
constexpr int greedy_passage = 96;
constexpr int sampled_passage = 48;
constexpr int run_length = 32;
constexpr std::size_t longest_token_bytes = 32;
constexpr double certain_logprob = -1e-3;
constexpr double no_floor = -99;

std::size_t first_foreign_byte(const Answer& answer, const std::string& text) {
  const int known = scripts_in(answer.asked.prompt.messages);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) >= 0xC0 &&
        (scripts_in(next_word(std::string_view(text).substr(at))) & ~known) != 0)
      return at;
  }
  return std::string::npos;
}

// Chooses what a slow way of scoring reads: a passage at a random place, or around a stray script.
Passage passage_of(const Answer& answer, const RawAnswer& raw, bool sampled, bool from_start) {
  const TrafficCase& pick = answer.asked.traffic.value();
  const std::size_t size = raw.text.size();
  const auto tokens = static_cast<std::size_t>(
      std::max(1, answer.reply.usage.output_tokens.value_or(static_cast<int>(size / 4))));
  const std::size_t length = size * (sampled ? sampled_passage : greedy_passage) / tokens;
  if ((pick.whole && !sampled) || length >= size) return {};
  const std::size_t stray = first_foreign_byte(answer, raw.text);
  const std::uint64_t luck = mix(pick.order, size);
  // The start and the end are drawn as often as any other place.
  std::size_t begin = std::clamp<std::size_t>(luck % (size + length), length, size) - length;
  if (stray != std::string::npos) begin = stray - std::min(stray, length / 2);
  if (from_start || !raw.gaps.empty()) begin = 0;
  // A space before a word is a boundary in every tokenizer.
  const auto begins_word = [&](std::size_t at) {
    return raw.text[at] == ' ' && raw.text[at - 1] > ' ' &&
           std::isalpha(static_cast<unsigned char>(raw.text[at + 1])) != 0;
  };
  const auto word_from = [&](std::size_t at) {
    while (at < size && !begins_word(at)) ++at;
    return at;
  };
  const std::size_t start = begin == 0 ? 0 : word_from(begin);
  begin = start < std::min(size, begin + (length / 2)) ? start : 0;
  return {begin,
          whole_characters(raw.text, std::min(word_from(begin + std::max<std::size_t>(length, 1)),
                                              begin + (2 * length) + 8))
              .size(),
          static_cast<int>(begin * tokens / size)};
}

// Drops the banned end tokens. Where the engine may have written and hidden one, nothing that
// follows can be scored, since the text then lacks part of its context.
void allow_for_banned_end(Score& score, const RequestSettings& settings, bool may_hide) {
  const double reach = settings.sampled() ? 12 * settings.temperature : 2;
  for (auto position = score.positions.begin(); position != score.positions.end(); ++position) {
    const auto is_end = [&](const Token& token) {
      return is_markup(token.text) && token.text != position->token.text;
    };
    const auto end = std::ranges::find_if(position->top, is_end);
    if (end == position->top.end()) continue;
    if (may_hide && end->logprob.value_or(0) >= position->top.front().logprob.value_or(0) - reach) {
      score.positions.erase(position, score.positions.end());
      score.problem.clear();
      return;
    }
    std::erase_if(position->top, is_end);
  }
}

// An answer may also end where a stop string would begin, which can be inside its last token.
void allow_for_stops(Score& score, const std::vector<std::string>& stops) {
  std::vector<Position>& positions = score.positions;
  if (positions.empty() || !positions.back().is_end) return;
  const auto begins_stop = [&](std::string_view text) {
    return std::ranges::any_of(stops, [&](const std::string& stop) {
      return trim(stop).starts_with(trim(text)) || contains(text, stop);
    });
  };
  Position& end = positions.back();
  const auto rival = std::ranges::find_if(end.top, [&](const Token& token) {
    return is_markup(token.text) || begins_stop(token.text);
  });
  if (rival != end.top.end()) end.token = *rival;
  // What is left of a token that was cut may be read as several.
  std::string shown;
  std::size_t kept = positions.size();
  for (std::size_t at = positions.size() - 1; at > 0 && shown.size() < longest_token_bytes;) {
    shown.insert(0, positions[--at].token.text);
    const bool was_cut = std::ranges::any_of(positions[at].top, [&](const Token& token) {
      return token.text.size() > shown.size() && token.text.starts_with(shown) &&
             begins_stop(std::string_view(token.text).substr(shown.size()));
    });
    const bool ends_in_stop =
        at + 2 == positions.size() && std::ranges::any_of(stops, [&](const std::string& stop) {
          return shown.ends_with(stop.front());
        });
    if (was_cut || ends_in_stop) kept = at;
  }
  positions.resize(kept);
}

// Engines differ in whether a penalty counts the prompt, and how far back. So any token that may
// have been used may be held back, and a token need only beat the best of the others.
void allow_for_penalties(Score& score, const RequestSettings& settings, const std::string& context,
                         std::string said, bool has_draws) {
  std::set<std::string> used;
  Draws& draws = score.draws.value();
  const auto is_fresh = [&](const Token& token) {
    const std::string_view word = trim(token.text);
    return word.size() > 3 && is_ascii(word) && !is_markup(word) && !contains(said, word) &&
           !contains(context, word);
  };
  for (Position& position : score.positions) {
    if (!position.top.empty() && position.top.front().logprob) {
      if (used.contains(position.top.front().text))
        count_draw(draws.avoided, margin_at(position).value_or(Margin{}).high > 0, 0);
      if (has_draws) count_fresh_draw(position, settings, is_fresh, draws);
      const auto fresh = std::ranges::find_if(position.top, is_fresh);
      position.floor =
          fresh == position.top.end()
              ? no_floor
              : fresh->logprob.value_or(0) - (settings.sampled() ? deepest_draw(settings) : 0);
    } else if (margin_at(position).value_or(Margin{}).high > 0 &&
               (!is_fresh(position.top.front()) || !position.token.text.starts_with(' '))) {
      // A reference with only text names one word, and the penalty may rightly have held it back.
      // If that word begins the candidate's, the split shows only inside it.
      position.top.clear();
    }
    used.insert(position.token.text);
    said += position.token.text;
  }
}

void allow_for_sampling(Score& score, const RequestSettings& settings, bool tokenwise,
                        bool is_free) {
  bool follows_certain = true;  // The word so far is a part of a call that left no choice.
  for (Position& position : score.positions) {
    if (position.top.empty()) continue;
    // Without token boundaries, the rest of a word may follow a first part that was guessed
    // wrongly.
    const bool begins_word = position.token.text.starts_with(' ');
    const bool is_guess = !tokenwise && !follows_certain && !begins_word && !position.is_end &&
                          is_ascii(position.token.text);
    follows_certain = (follows_certain || begins_word) && position.part == Part::tool_call &&
                      position.top.front().text == position.token.text &&
                      position.top.front().logprob > certain_logprob;
    if (!position.top.front().logprob ||
        (is_guess && !has_item(position.top, position.token.text, &Token::text))) {
      position.top.clear();
    } else if (settings.penalties.empty()) {
      // Copies of one seed draw alike, and a grammar shifts the shares.
      if (tokenwise && is_free && !settings.seeded) {
        count_draws(position, settings, score.draws.value());
      } else if (!is_guess && !settings.seeded) {
        count_far_draw(position, settings, score.draws.value());
      }
      position.floor = is_free && !is_guess
                           ? sampling_floor(position.top, settings)
                           : position.top.front().logprob.value_or(0) - deepest_draw(settings);
    }
  }
}

// A thousand answers' top lists would swell the evidence, so tokens without a margin are joined.
void join_runs(Score& score) {
  std::vector<Position> joined;
  for (Position& position : score.positions) {
    const std::optional<Margin> margin = margin_at(position);
    if (!margin || margin->high > 0 || position.is_end) {
      if (position.is_end && margin && margin->high == 0)
        position.top.resize(std::min<std::size_t>(2, position.top.size()));
      joined.push_back(std::move(position));
      continue;
    }
    if (joined.empty() || !joined.back().run || joined.back().part != position.part ||
        joined.back().run->tokens == run_length)
      joined.push_back({.token = {.logprob = 0},
                        .top = {{.logprob = 0}},
                        .part = position.part,
                        .run = TokenRun{}});
    TokenRun& run = joined.back().run.value();
    joined.back().token.text += position.token.text;
    ++run.tokens;
    run.open += is_open(position) ? 1 : 0;
  }
  score.positions = std::move(joined);
}

// The words that a chat template may add to any prompt.
std::string template_words(const Profile& profile) {
  std::string words =
      "You are a helpful assistant system user tool function created Knowledge Date Today";
  for (const Rendering& rendering : profile.renderings) words += rendering.text;
  return words;
}

}  // namespace

Score score_traffic(const Link& reference, const ScoringMethods& methods, const Answer& answer) {
  const Prompt& prompt = answer.asked.prompt;
  const RequestSettings settings = settings_of(prompt);
  RawAnswer raw = raw_answer_of(answer);
  raw.ends &= !settings.bans_end;
  raw.is_reshaped = settings.sampled() || settings.bans_end || !settings.penalties.empty();
  raw.ignores_end = settings.bans_end;
  const bool may_hide =
      settings.ignores_end && !raw.tokenwise && !answer.asked.traffic.value().bans_end;
  raw.passage = passage_of(answer, raw, settings.sampled(), may_hide);

  std::optional<Score> found =
      answer.reply.tool_calls.empty() ? std::nullopt : score_calls(reference, answer);
  const bool is_free = !found && !settings.format && !settings.opaque && !settings.forces_call &&
                       !settings.bans_call;
  if (!found)
    found = is_free ? score_text(reference, methods, answer, raw)
                    : score_constrained(reference, methods, answer, raw);
  Score score = std::move(*found);
  if (settings.sampled() || !settings.penalties.empty()) score.draws.emplace();
  if (!settings.stops.empty()) allow_for_stops(score, settings.stops);
  if (settings.bans_end) allow_for_banned_end(score, settings, may_hide);
  if (!settings.penalties.empty())
    allow_for_penalties(score, settings,
                        prompt.messages + prompt.options + template_words(reference.profile),
                        score.first_token > 0 || !is_free ? raw.text : "",
                        settings.sampled() && !settings.seeded && raw.tokenwise && is_free);
  if (settings.sampled())
    allow_for_sampling(score, settings, raw.tokenwise, is_free && !settings.bans_end);
  join_runs(score);
  return score;
}

}  // namespace shakedown::correctness
