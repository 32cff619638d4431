// Asks for the token after the first one, two and twenty of a few plain sentences, with no chat
// template. checks/cause.cpp explains what the three lengths tell apart.

#include "protocol/dialect.hpp"
#include "runner/deploy.hpp"
#include "runner/launch.hpp"
#include "runner/repeat.hpp"
#include "stages/correctness/records.hpp"
#include "stages/correctness/run/run.hpp"

namespace shakedown::correctness {
namespace {

constexpr auto sentences = std::to_array<std::string_view>({
    "Water moves through the valley in spring, and the farmers who live along its banks plant "
    "their fields only after the last flood has passed",
    "She opened the letter slowly, because the last one had brought bad news about her brother and "
    "the small shop that he kept",
    "Most computers store numbers in binary, which means that a simple fraction such as one tenth "
    "can only be kept to a certain number of places",
    "When the train finally arrived, nobody on the platform could remember how long they had been "
    "waiting in the cold morning air",
    "A good soup begins with onions, cooked gently in butter until they are soft, and then needs "
    "little more than time and salt",
    "Scientists have known for years that birds find their way by the stars, but it is still "
    "unclear how they learn this skill",
    "The city council voted on Monday to build a new bridge, although many residents had asked for "
    "better buses and cheaper tickets",
    "Children learn language by listening, and by the age of three most of them can tell a short "
    "story about their own day",
});

std::vector<PrefixLogprobs> ask_prefixes(const Link& link, const Dialect& tokenizer) {
  std::vector<PrefixLogprobs> prefixes;
  std::vector<Request> requests;
  for (const std::string_view sentence : sentences) {
    const std::vector<int> whole = tokenizer.tokenize(link, sentence, true);
    const std::vector<int> bare = tokenizer.tokenize(link, sentence, false);
    for (const int length : prefix_lengths) {
      // A start token alone would be the same prompt every time.
      const std::vector<int>& ids = length == 1 ? bare : whole;
      if (std::ssize(ids) < length) return {};
      prefixes.push_back({{ids.begin(), ids.begin() + length}});
      requests.push_back(link.request({.ids = prefixes.back().ids,
                                       .max_tokens = 1,
                                       .streamed = false,
                                       .top_logprobs = std::min(10, link.profile.top_logprobs),
                                       .unsteered = true}));
    }
  }
  for (std::size_t i = 0; const Exchange& exchange : link.ask_all(requests, 1)) {
    const std::vector<Pick>& picks = exchange.reply.picks;
    prefixes[i++].top = picks.empty() ? std::vector<Token>{} : picks.front().top;
  }
  return prefixes;
}

}  // namespace

bool lacks_prefixes(const PlatformEvidence& evidence) {
  return evidence.profile && evidence.profile->top_logprobs > 1 &&
         tokenizer_of(*evidence.profile) != nullptr && evidence.all<PrefixProbe>().empty();
}

void probe_prefixes(Journal& journal, Server& server) {
  if (!lacks_prefixes(journal.evidence.of(server.platform.name))) return;
  PrefixProbe probe;
  const auto [work, crash] = run_unit(journal, server, "prefixes", [&](const WorkUnit& attempt) {
    probe.prefixes = ask_prefixes(attempt.link(), *tokenizer_of(server.profile));
  });
  work.finish({probe});
  if (!crash) return;
  // Any client could send these, so a candidate must survive them. The reference need only return.
  if (server.platform.name == journal.plan().reference) return restart_or_await(journal, server);
  throw PlatformDown(outage_of(
      server, "it stopped generating on completions of 1 to 20 prompt tokens: " + *crash));
}

}  // namespace shakedown::correctness
