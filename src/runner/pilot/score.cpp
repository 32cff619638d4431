#include "base/text.hpp"
#include "io/http/sockets.hpp"
#include "io/progress.hpp"
#include "judge/fingerprint.hpp"
#include "runner/deploy.hpp"
#include "runner/identity.hpp"
#include "runner/launch.hpp"
#include "runner/pilot/pilot.hpp"
#include "runner/spending.hpp"
#include "stages/correctness/run/run.hpp"
#include "stages/toggles/records.hpp"
#include "store/load.hpp"

namespace shakedown {

namespace {

// Compares process start times, or else checks that the token counter goes on from its last value.
bool is_same_process(const Fingerprint& before, const Fingerprint& now) {
  constexpr double few_tokens = 2000;
  if (!before.output_tokens || !now.output_tokens || *now.output_tokens < *before.output_tokens)
    return false;
  if (before.process_start || now.process_start) return before.process_start == now.process_start;
  return *before.output_tokens > few_tokens &&
         *now.output_tokens < *before.output_tokens + few_tokens;
}

// Whether the scorer is this platform. The address is not enough, since it may serve both.
bool is_the_platform(const Platform& platform, const PlatformEvidence& recorded,
                     const Server& scorer, const Fingerprint& now) {
  Fingerprint before = recorded.fingerprints.empty() ? Fingerprint{} : recorded.fingerprints.back();
  if (!recorded.profile) return false;
  if (is_same_process(before, now) &&
      (before.process_start || change_in_answers(before, now).empty()))
    return recorded.profile->model == scorer.profile.model;
  const bool has_address = has_fixed_address(platform);
  const Url url = has_address ? parse_url(without_query(platform.url), "") : scorer.endpoint.url;
  if (before.sockets.empty() && has_address) before.sockets = sockets_of(url);
  return std::ranges::find_first_of(before.sockets, now.sockets) != before.sockets.end() &&
         url.root == scorer.endpoint.url.root && !may_be_virtual_hosts(url, scorer.endpoint.url) &&
         recorded.profile->model == scorer.profile.model && change_in_answers(before, now).empty();
}

void refuse_self_scoring(const Evidence& evidence, const Server& scorer,
                         const Fingerprint& fingerprint) {
  for (const Platform& platform : evidence.plan().platforms) {
    if (platform.name == evidence.plan().reference ||
        !is_the_platform(platform, evidence.of(platform.name), scorer, fingerprint))
      continue;
    throw UsageError(
        "--reference",
        fmt::format("that server is {} itself, which can't score its own answers", platform.name),
        "Give the trusted server. If that has taken over the address, serve it at another port.");
  }
}

bool is_another_scorer(const Evidence& evidence, const Server& scorer,
                       const Fingerprint& fingerprint, const std::string& url) {
  const PlatformEvidence& old = evidence.reference();
  if (!old.profile) return false;
  const Platform earlier =
      toggles::as_run(*find_platform(evidence.plan(), evidence.plan().reference), old);
  return earlier.url != url || !change_in_profile(*old.profile, scorer.profile).empty() ||
         (known_fingerprint(old) != nullptr &&
          !change_in_answers(*known_fingerprint(old), fingerprint).empty());
}

// Withdraws the earlier scorer's units of work. Their exchanges stay in the file.
void withdraw_scores(Journal& journal) {
  journal.recorder.flush();
  std::vector<std::int64_t> units;
  for (const StoredUnit& unit : stored_units(journal.folder)) {
    const std::string kind = unit.key.substr(0, unit.key.find(' '));
    if (unit.platform == journal.plan().reference &&
        contains(" score methods answers outage prefixes ", " " + kind + " "))
      units.push_back(unit.id);
  }
  journal.recorder.withdraw_units(std::move(units));
  journal.recorder.flush();
  journal.evidence = load_evidence(journal.folder);
}

void score_with(Journal& journal, const Server& scorer) {
  const Platform& platform = scorer.platform;
  const Fingerprint fingerprint = take_fingerprint(journal, scorer);
  refuse_self_scoring(journal.evidence, scorer, fingerprint);
  const std::string url = without_query(platform.url);
  if (is_another_scorer(journal.evidence, scorer, fingerprint, url)) {
    say(platform.name + ": this is another scorer, so every answer is scored anew");
    withdraw_scores(journal);
  }
  journal.note(platform, "profile", scorer.profile);
  journal.note(platform, "scorer", Scorer{url, fingerprint});
  correctness::score_pending(journal, scorer, {});
}

}  // namespace

void score_run(const std::filesystem::path& folder, const Platform& reference) {
  Journal journal(folder, {});
  Plan plan = journal.plan();
  Platform& platform = *std::ranges::find(plan.platforms, plan.reference, &Platform::name);
  platform = reference;
  platform.deployment = {};
  for (const auto& [name, evidence] : journal.evidence.platforms) {
    if (evidence.profile) plan.workload.api = evidence.profile->api;
  }
  const BudgetTracker spending(plan, consumed_in(folder, journal.evidence));
  try {
    const auto scorer =
        bring_up(plan, platform, nullptr, std::nullopt, spending.meter_of(platform.name));
    find_metrics(*scorer);
    score_with(journal, *scorer);
  } catch (const PlatformDown& down) {
    say(fmt::format("{}: down: {}", platform.name, down.outage.cause));
    journal.note(platform, "outage", down.outage);
  } catch (const Halted& halted) {
    journal.note(platform, "halt", halted.halt);
  }
  spending.record(journal);
  journal.recorder.flush();
}

}  // namespace shakedown
