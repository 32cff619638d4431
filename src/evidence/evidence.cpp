#include "evidence/evidence.hpp"

#include <algorithm>

namespace shakedown {
namespace {

struct Adder {
  PlatformEvidence& to;

  void operator()(Profile& profile) const {
    to.profile = std::move(profile);
    if (to.outage && !to.outage->died) to.outage.reset();
    to.halt.reset();
  }
  void operator()(Methods& methods) const { to.methods = std::move(methods); }
  // A resumed run may find it still down. That must not turn a death into what a restart undoes.
  void operator()(Outage& outage) const {
    if (!to.outage || !to.outage->died) to.outage = std::move(outage);
  }
  void operator()(Answer& answer) const { to.answers.push_back(std::move(answer)); }
  void operator()(Scored& scored) const {
    // From the back, since the reference's numbers start again in each run of a merged one.
    const auto answer =
        std::ranges::find(to.answers.rbegin(), to.answers.rend(), scored.answer, &Answer::number);
    if (answer != to.answers.rend()) answer->score = std::move(scored.score);
  }
  void operator()(LoadStep& step) const { to.steps.push_back(std::move(step)); }
  void operator()(RowControl& control) const { to.row_controls[control.row] = control.outcome; }
  void operator()(FeatureTrial& trial) const { to.features[trial.feature] = trial; }
  void operator()(StageDone& done) const {
    to.halt.reset();
    to.finished.insert(done.stage);
  }
  void operator()(BenchRun& bench) const { to.benches.push_back(std::move(bench)); }
  void operator()(Drill& drill) const { to.drills.push_back(std::move(drill)); }
  void operator()(Repair& repair) const { to.repairs.push_back(std::move(repair)); }
  void operator()(TelemetrySample& sample) const { to.samples.push_back(std::move(sample)); }
  void operator()(LogEvent& event) const { to.log_events.push_back(std::move(event)); }
  void operator()(ImportedRun& run) const { to.imported.push_back(std::move(run)); }
  void operator()(CollectiveLog& log) const { to.collective_logs.push_back(std::move(log)); }
  void operator()(Provenance& provenance) const { to.provenance = std::move(provenance); }
  void operator()(EarlierRun& run) const { to.earlier = std::move(run); }
  void operator()(KeptAnswer& kept) const { to.kept.push_back(std::move(kept.answer)); }
  void operator()(StorageRun& run) const { to.storage.push_back(std::move(run)); }
  void operator()(Round& round) const { to.rounds.push_back(std::move(round)); }
  void operator()(ToggleLaunch& launch) const { to.toggles.launches.push_back(std::move(launch)); }
  void operator()(TrainingLog& log) const { to.training_logs.push_back(std::move(log)); }
  void operator()(ScreenKey& key) const { to.toggles.key = std::move(key); }
  void operator()(ToggleChoice& choice) const {
    to.toggles.chosen = choice.combination;
    to.fingerprints.clear();  // They were taken with every toggle off.
  }
  void operator()(Fingerprint& print) const { to.fingerprints.push_back(std::move(print)); }
  void operator()(Interruption& event) const { to.interruptions.push_back(std::move(event)); }
  void operator()(Halt& halt) const { to.halt = std::move(halt); }
  void operator()(Scorer& scorer) const { to.scorer = std::move(scorer); }
  void operator()(Consumption& used) const { to.used = used; }
  void operator()(AgentRun& run) const { to.agent_runs.push_back(std::move(run)); }
};

}  // namespace

std::string identity(const Case& asked) {
  return std::string(name_of(asked.condition)) + (asked.warm ? "+" : "-") + identity(asked.prompt);
}

Answer answer_to(const Case& asked, const Exchange& exchange) {
  Answer answer{.asked = asked, .outcome = exchange.outcome, .reply = exchange.reply};
  for (const Delta& delta : exchange.deltas) {
    if (delta.part == Part::answer) answer.chunk_bytes.push_back(static_cast<int>(delta.bytes));
  }
  return answer;
}

const PlatformEvidence& Evidence::of(const std::string& platform) const {
  static const PlatformEvidence nothing;
  const auto found = platforms.find(platform);
  return found == platforms.end() ? nothing : found->second;
}

void add(PlatformEvidence& evidence, Record record) { std::visit(Adder{evidence}, record); }

Platform as_run(const Platform& platform, const PlatformEvidence& own) {
  Platform ran = own.toggles.chosen ? with_toggles(platform, *own.toggles.chosen) : platform;
  if (own.scorer) {
    ran.url = own.scorer->url;
    ran.launch.clear();
  }
  return ran;
}

bool is_finished(const Evidence& evidence, const std::string& platform) {
  return std::ranges::all_of(evidence.plan().stages, [&](Stage stage) {
    return evidence.of(platform).finished.contains(stage);
  });
}

const Fingerprint* known_fingerprint(const PlatformEvidence& own) {
  if (own.scorer) return &own.scorer->fingerprint;
  return own.fingerprints.empty() ? nullptr : &own.fingerprints.front();
}

}  // namespace shakedown
