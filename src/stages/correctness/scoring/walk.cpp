#include "stages/correctness/scoring/walk.hpp"

#include "base/text.hpp"

namespace shakedown::correctness {
namespace {

constexpr int most_hidden_tokens = 12;
// In nats. Text that is this unlikely may rather follow a control token that is nearly the best.
constexpr double unlikely_margin = 4;
constexpr double control_reach = 2;

// The text up to the next place where the server removed something.
std::string_view rest_of(const RawAnswer& raw, std::size_t at) {
  const auto gap = raw.gaps.upper_bound(at);
  return std::string_view(raw.text).substr(at,
                                           gap == raw.gaps.end() ? std::string::npos : *gap - at);
}

// Servers trim the spaces at the start of an answer, and after a delimiter.
bool may_be_trimmed(const RawAnswer& raw, std::size_t at) {
  return !raw.exact && (at == 0 || raw.gaps.contains(at));
}

// Whether a piece that begins here is known to be one of the model's tokens.
bool is_token(const RawAnswer& raw, std::size_t at) {
  return raw.exact || (raw.tokenwise && !may_be_trimmed(raw, at));
}

// How many bytes of the answer the token accounts for; 0 if it is not what comes next.
std::size_t matched_bytes(const RawAnswer& raw, std::size_t at, std::string_view token) {
  const std::string_view rest = rest_of(raw, at);
  if (rest.starts_with(token)) return token.size();
  // The token limit, or trimming, can cut the last word short.
  const bool may_be_cut = !raw.ends && at + rest.size() == raw.text.size();
  if (!raw.exact && token.starts_with(rest) && (may_be_cut || trim(token) == trim(rest)))
    return rest.size();
  token.remove_prefix(std::min(token.find_first_not_of(" \n\t"), token.size()));
  return may_be_trimmed(raw, at) && rest.starts_with(token) ? token.size() : 0;
}

// Whether the token is blank or invalid UTF-8, and so may be the start of any character. SGLang
// prints such bytes as Latin-1 letters.
bool is_opaque(const Token& token) {
  if (token.text.empty() || contains(valid_utf8(token.text), "\xEF\xBF\xBD")) return true;
  std::string bytes;
  for (const char32_t point : code_points(token.text)) {
    if (point > 0xFF || (point > ' ' && point < 0x80)) return false;
    bytes.push_back(static_cast<char>(point));
  }
  return !is_utf8(bytes);
}

std::string_view guess_token(const RawAnswer& raw, std::size_t at) {
  const Piece* piece = piece_at(raw, at);
  const std::string_view word = next_word(rest_of(raw, at));
  const bool plausible = piece != nullptr && is_utf8(piece->token.text) &&
                         (is_token(raw, at) || piece->token.text.size() <= word.size());
  return plausible ? piece->token.text : word;
}

std::optional<double> best_fitting(const RawAnswer& raw, std::size_t at,
                                   const std::vector<Token>& top) {
  const bool foreign = !is_ascii(next_word(rest_of(raw, at)));
  const auto best = std::ranges::find_if(top, [&](const Token& token) {
    return matched_bytes(raw, at, token.text) > 0 || (foreign && is_opaque(token));
  });
  return best == top.end() ? std::nullopt : best->logprob;
}

// Builds the position at `at`. `likely` is the reference's own token, if the next one fits too.
Position make_position(const RawAnswer& raw, std::size_t at, const std::vector<Token>& top,
                       const Token* likely) {
  Position position{
      .token = {std::string(guess_token(raw, at))}, .top = top, .part = raw.parts[at]};
  const Piece* piece = piece_at(raw, at);
  const auto same = std::ranges::find(top, piece != nullptr ? piece->token.text : "", &Token::text);
  const bool listed = piece != nullptr && same != top.end() && is_utf8(same->text);
  if (piece != nullptr) position.own_top = piece->top;
  // A reference that gives only text has words where the platform may have several tokens.
  const bool by_words = !top.empty() && !top.front().logprob;
  if (piece != nullptr && is_token(raw, at) && !by_words &&
      (listed || is_ascii(piece->token.text))) {
    if (listed) position.token = *same;
    return position;
  }
  position.alternative = best_fitting(raw, at, top);
  const auto length = [&](const Token& token) {
    return is_utf8(token.text) ? matched_bytes(raw, at, token.text) : 0;
  };
  const auto longest = std::ranges::max_element(top, {}, length);
  if (likely != nullptr) {
    position.token = *likely;
  } else if (listed) {
    position.token = *same;
  } else if (longest != top.end() && length(*longest) > 0) {
    position.token = *longest;
  } else if (may_be_trimmed(raw, at) && !top.empty() && top.front().text.starts_with(' ') &&
             !position.token.text.starts_with(' ')) {
    // Restore the space that the server trimmed, since what follows is scored after this token.
    position.token.text.insert(0, " ");
  }
  return position;
}

// The position of the choice to stop; nothing if the token limit may have ended the answer.
std::optional<Position> make_end_position(const RawAnswer& raw, const std::vector<Token>& top,
                                          std::size_t tokens) {
  if (!raw.ends || top.empty() ||
      (!raw.exact && std::cmp_greater_equal(tokens + 2, raw.max_tokens)))
    return std::nullopt;
  const auto end = std::ranges::find_if(top, [&](const Token& token) {
    return is_markup(token.text) || (!raw.exact && trim(token.text).empty());
  });
  return Position{.token = end != top.end() ? *end : Token{},
                  .top = top,
                  .part = raw.parts.empty() ? Part::answer : raw.parts.back(),
                  .is_end = true};
}

void advance(Alignment& alignment, Position position) {
  alignment.offset +=
      std::max<std::size_t>(1, matched_bytes(alignment.raw, alignment.offset, position.token.text));
  alignment.tokens.push_back({position.token.text, position.token.id});
  alignment.positions.push_back(std::move(position));
  alignment.hidden_here = 0;
  alignment.delimited = false;
  alignment.done = alignment.offset == alignment.raw.text.size() && !alignment.raw.ends;
}

// How many picks the next multi-token character takes; 0 if there is none. Engines report one as a
// single entry with the last token's top list, or as blank entries and then the whole.
std::size_t joined_picks(std::span<const Pick> picks) {
  const auto whole =
      std::ranges::find_if(picks, [](const Pick& pick) { return !pick.token.text.empty(); });
  if (whole == picks.end() || is_ascii(whole->token.text)) return 0;
  const bool single =
      whole == picks.begin() && has_item(whole->top, whole->token.text, &Token::text);
  return single ? 0 : static_cast<std::size_t>(whole - picks.begin()) + 1;
}

// Without the model's tokens, a control token can be anywhere, since it shows as nothing.
bool may_hide_controls(const RawAnswer& raw) { return !raw.exact && !raw.ignores_end; }

// Whether the text is likelier after the control tokens that the reference begins with than in
// their place. The reference's last token may be its choice to stop, which no text follows.
bool follows_controls(const Alignment& alignment, std::span<const Pick> picks) {
  if (!may_hide_controls(alignment.raw) || picks.size() < 2) return false;
  const std::optional<double> here =
      best_fitting(alignment.raw, alignment.offset, picks.front().top);
  const auto visible = std::ranges::find_if(picks, [](const Pick& pick) {
    return !is_markup(pick.token.text) && !trim(pick.token.text).empty();
  });
  const std::optional<double> after =
      visible == picks.end() ? std::nullopt
                             : best_fitting(alignment.raw, alignment.offset, visible->top);
  return !here ||
         *here < picks.front().token.logprob.value_or(0) + after.value_or(-unlikely_margin);
}

// Accepts the reference's token for text that the server hid. A word between two control tokens is
// part of a delimiter, as in <|channel|>final<|message|>.
bool accept_hidden_token(Alignment& alignment, std::span<const Pick> picks) {
  const RawAnswer& raw = alignment.raw;
  const std::string& text = picks.front().token.text;
  if (alignment.hidden_here >= most_hidden_tokens || matched_bytes(raw, alignment.offset, text) > 0)
    return false;
  const bool space = !text.empty() && trim(text).empty() && may_be_trimmed(raw, alignment.offset);
  const bool inner = alignment.delimited && picks.size() > 1 && is_markup(picks[1].token.text);
  const bool control =
      is_markup(text) && (raw.gaps.contains(alignment.offset) ||
                          (joined_picks(picks) == 0 && follows_controls(alignment, picks)));
  if (!space && !inner && !control) return false;
  alignment.tokens.push_back(picks.front().token);
  ++alignment.hidden_here;
  alignment.delimited |= is_markup(text);
  return true;
}

// The platform may have taken a control token that the reference only nearly chose.
bool take_rival_control(Alignment& alignment, const Position& position) {
  const Token* control = hidden_rival(alignment.raw, position);
  if (control == nullptr || alignment.hidden_here > 0 || control == position.top.data())
    return false;
  alignment.tokens.push_back(*control);
  alignment.positions.push_back({.token = *control, .top = position.top, .part = position.part});
  ++alignment.hidden_here;
  alignment.delimited = true;
  return true;
}

// Aligns one token. Returns how many picks it used, or 0 if the answer diverges here.
std::size_t align_next(Alignment& alignment, std::span<const Pick> picks) {
  const RawAnswer& raw = alignment.raw;
  const Pick& pick = picks.front();
  const Pick* next = picks.size() > 1 ? &picks[1] : nullptr;
  if (accept_hidden_token(alignment, picks)) return 1;
  if (alignment.offset > 0 && raw.gaps.contains(alignment.offset) && !alignment.delimited) {
    alignment.done = true;
    return 0;
  }
  if (const std::size_t count = joined_picks(picks); count > 0) {
    const Token whole{.text = picks[count - 1].token.text, .logprob = 0};
    if (matched_bytes(raw, alignment.offset, whole.text) > 0) {
      advance(alignment, {.token = whole, .top = {whole}, .part = raw.parts[alignment.offset]});
      return count;
    }
    if (count == 1) {
      skip_token(alignment);
      return 0;
    }
  }
  const std::size_t size = matched_bytes(raw, alignment.offset, pick.token.text);
  const bool confirmed = size > 0 && next != nullptr &&
                         matched_bytes(raw, alignment.offset + size, next->token.text) > 0;
  Position position =
      make_position(raw, alignment.offset, pick.top, confirmed ? &pick.token : nullptr);
  const bool agrees = position.token.text == pick.token.text;
  if (!agrees && take_rival_control(alignment, position)) return 0;
  if (agrees) position.token.id = pick.token.id;
  advance(alignment, std::move(position));
  return agrees ? 1 : 0;
}

// The limit may have cut the last word. A letter outside ASCII is a pick of its own, so the whole
// word goes, or the next request would begin inside a token.
void drop_last_word(std::vector<Pick>& picks) {
  const auto last = picks.end() - 1;
  auto word = last;
  while (word > picks.begin() + 1 && last - word < 3 && !word->token.text.starts_with(' ')) --word;
  picks.erase(word->token.text.starts_with(' ') ? word : last, picks.end());
}

}  // namespace

const Token* hidden_rival(const RawAnswer& raw, const Position& position) {
  if (!may_hide_controls(raw) || position.is_end || position.top.empty()) return nullptr;
  const std::optional<double> best = position.top.front().logprob;
  if (!best || std::max(position.token.logprob, position.alternative) > *best - unlikely_margin)
    return nullptr;
  const auto control = std::ranges::find_if(position.top, [&](const Token& token) {
    // Before another script, a blank token may be the first bytes of its character.
    return is_markup(token.text) && (!token.text.empty() || is_ascii(position.token.text)) &&
           token.logprob > *best - (raw.is_reshaped ? 2 * control_reach : control_reach);
  });
  return control == position.top.end() ? nullptr : &*control;
}

void skip_token(Alignment& alignment) {
  if (alignment.offset >= alignment.raw.text.size() ||
      (alignment.offset > 0 && alignment.raw.gaps.contains(alignment.offset))) {
    alignment.done = true;
    return;
  }
  advance(alignment, {.token = {std::string(guess_token(alignment.raw, alignment.offset))},
                      .part = alignment.raw.parts[alignment.offset]});
}

bool align_picks(Alignment& alignment, std::span<const Pick> picks) {
  while (!picks.empty() && !alignment.done) {
    if (alignment.offset >= alignment.raw.text.size()) {
      if (auto end = make_end_position(alignment.raw, picks.front().top, alignment.tokens.size()))
        alignment.positions.push_back(std::move(*end));
      alignment.done = true;
      break;
    }
    const std::size_t used = align_next(alignment, picks);
    if (used == 0) return true;
    picks = picks.subspan(used);
  }
  return false;
}

std::vector<Position> align_prompt_picks(const RawAnswer& raw, std::span<const Pick> picks,
                                         const Pick* next) {
  std::vector<Position> positions;
  std::size_t at = 0;
  bool resplit = false;
  for (const Pick& pick : picks) {
    const std::string& text = pick.token.text;
    const Piece* piece = piece_at(raw, at);
    Position& position = positions.emplace_back(Position{.token = pick.token, .top = pick.top});
    position.part = raw.parts.at(std::min(at, raw.parts.size() - 1));
    const bool known = is_token(raw, at) && piece != nullptr && piece->token.text == text;
    // The rest of a word that the model split otherwise follows tokens that it never saw.
    resplit &= !text.starts_with(' ') && !text.starts_with('\n');
    if (resplit) {
      position.top.clear();
    } else if (known) {
      position.own_top = piece->top;
    } else if (raw.tokenwise && raw.is_reshaped && piece != nullptr && at > 0 && is_ascii(text) &&
               is_ascii(piece->token.text)) {
      position.top.clear();
      resplit = true;
    } else {
      position.alternative = best_fitting(raw, at, pick.top);
      resplit = position.alternative > pick.token.logprob;
    }
    at += text.size();
  }
  if (next != nullptr && !resplit) {
    if (auto end = make_end_position(raw, next->top, positions.size()))
      positions.push_back(std::move(*end));
  }
  return positions;
}

std::vector<Pick> choices_of(const Reply& reply, int max_tokens, bool with_logprobs) {
  std::vector<Pick> picks;
  if (with_logprobs) {
    picks = reply.picks;
    if (picks.empty() && !(reply.text + reply.reasoning).empty()) return {};
  } else {
    for (const std::string_view said : {trim(reply.reasoning), std::string_view(reply.text)}) {
      if (!picks.empty() && !said.empty())
        picks.push_back({{"<end of reasoning>"}, {{"<end of reasoning>"}}});
      for (std::string_view rest = said; !rest.empty();
           rest.remove_prefix(picks.back().token.text.size())) {
        const Token word{std::string(next_word(rest))};
        picks.push_back({word, {word}});
      }
    }
  }
  const bool stopped = reply.tool_calls.empty() && chose_to_stop(reply, max_tokens);
  if (!with_logprobs && !stopped && picks.size() > 1) drop_last_word(picks);
  // A control token that nothing follows would be taken for the choice to stop.
  while (with_logprobs && reply.was_cut() && !picks.empty() && is_markup(picks.back().token.text))
    picks.pop_back();
  if (stopped && (picks.empty() || !is_markup(picks.back().token.text)))
    picks.push_back({{}, {Token{}}});
  return picks;
}

}  // namespace shakedown::correctness
