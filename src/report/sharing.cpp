#include "report/sharing.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace shakedown {
namespace {

// Long enough that shakedown's own words seldom match by chance.
constexpr std::size_t opening_bytes = 16;

// What leads up to an error, a line of a log, or a command's output.
std::string quotation_leads() {
  std::vector<std::string> leads{R"(HTTP \d+: )", R"(status \d+: )",
                                 "did not end in time: ", "a log says: "};
  for (const Ending ending : all_of_enum<Ending>()) {
    if (ending != Ending::ok && ending != Ending::http_error)
      leads.push_back(RE2::QuoteMeta(describe(Outcome{.ending = ending}) + ": "));
  }
  return join(leads, "|");
}

void cut_monitoring(const Quotations& quotations, MonitoringResult& seen) {
  for (SourceRow& row : seen.sources) quotations.cut(row.error);
  for (LogFinding& finding : seen.logs) finding.line = left_out;
  for (ScorecardRow& row : seen.scorecard) quotations.cut(row.detail);
  for (DrillSignals& row : seen.drills) {
    for (std::string& signal : row.signals) quotations.cut(signal);
  }
  for (FailureRow& row : seen.failures) {
    quotations.cut(row.what);
    quotations.cut(row.explanation);
    for (std::string& hint : row.hints) quotations.cut(hint);
  }
}

void cut_operations(const Quotations& quotations, OperationsResult& operations) {
  for (Incident& incident : operations.incidents) quotations.cut(incident.what);
  for (DrillRow& row : operations.drills) quotations.cut(row.summary);
  if (!operations.soak) return;
  for (TrendRow& row : operations.soak->trends) quotations.cut(row.remark);
}

void cut_toggles(const Quotations& quotations, TogglesResult& toggles) {
  for (Outing& outing : toggles.outings) quotations.cut(outing.detail);
  for (FailingSet& set : toggles.failing) {
    quotations.cut(set.detail);
    set.log.clear();
  }
}

void cut_operators(const Quotations& quotations, OperatorsResult& operators) {
  for (OperatorRow& row : operators.rows) {
    for (OperatorFlaw& flaw : row.flaws) quotations.cut(flaw.words);
  }
}

void cut_platform(const Quotations& quotations, PlatformResult& platform) {
  for (Finding& finding : platform.findings) {
    quotations.cut(finding.summary);
    quotations.cut(finding.next_step);
    finding.log.clear();
  }
  for (std::string& note : platform.notes) quotations.cut(note);
  for (std::string& item : platform.not_examined) quotations.cut(item);
  for (Figure& figure : platform.figures) quotations.cut(figure.note);
  if (platform.operators) cut_operators(quotations, *platform.operators);
  for (ContextRow& row : platform.performance.context) quotations.cut(row.failure);
  if (platform.toggles) cut_toggles(quotations, *platform.toggles);
  cut_operations(quotations, platform.operations);
  cut_monitoring(quotations, platform.monitoring);
}

// A setting has no spaces, whereas a system prompt has.
void cut_prose(std::string& body) {
  static const RE2 next_string(R"re(([^"]*)("(?:[^"\\]|\\.)*"))re");
  std::string kept;
  re2::StringPiece rest(body);
  for (std::string between, text; RE2::Consume(&rest, next_string, &between, &text);) {
    const bool is_prose = contains(text, " ") || code_points(text).size() < text.size();
    kept += between + (is_prose ? "\"" + std::string(left_out) + "\"" : text);
  }
  body = kept.append(rest.data(), rest.size());
}

void cut_background(BackgroundResult& seen) {
  for (Trait& trait : seen.traits) {
    if (trait.failed) trait.value = left_out;
    if (trait.name == "extra_body") cut_prose(trait.value);
  }
  for (Change& change : seen.changes) {
    if (change.name != "extra_body") continue;
    change.summary = "extra_body changed";
    if (change.before) cut_prose(*change.before);
    if (change.after) cut_prose(*change.after);
  }
}

}  // namespace

Quotations::Quotations(const Evidence& evidence) {
  for (const auto& [name, seen] : evidence.platforms) {
    for (const Answer& answer : seen.answers) {
      remember(last_words(answer.asked.prompt));
      remember(answer.reply.text);
      remember(answer.reply.reasoning);
      remember(answer.outcome.error);
    }
    for (const LoadStep& step : seen.steps) {
      for (const Timing& timing : step.timings) remember(timing.outcome.error);
    }
    for (const LoadStep& round : seen.rounds) {
      for (const Timing& timing : round.timings) remember(timing.outcome.error);
    }
    for (const LogEvent& event : seen.log_events) remember(event.line);
  }
}

void Quotations::remember(std::string_view text) {
  text = trim(text);
  if (text.size() < opening_bytes) return;
  openings_.emplace(text.substr(0, opening_bytes));
  openings_.insert(printable(text, 2 * opening_bytes).substr(0, opening_bytes));
}

void Quotations::cut(std::string& sentence) const {
  // Latin-1, so that a byte that is not UTF-8 can't stop the search.
  static const RE2 lead("(" + quotation_leads() + ")", RE2::Latin1);
  std::size_t start = std::min(sentence.find('"'), sentence.size());
  if (re2::StringPiece found; RE2::PartialMatch(sentence, lead, &found))
    start =
        std::min(start, static_cast<std::size_t>(found.data() - sentence.data()) + found.size());
  for (std::size_t at = 0; at < start; ++at) {
    if (openings_.contains(sentence.substr(at, opening_bytes))) start = at;
  }
  if (start < sentence.size()) sentence.erase(start).append(left_out);
}

void leave_text_out(Evidence& evidence, Result& result) {
  const Quotations quotations(evidence);
  for (PlatformResult& platform : result.platforms) cut_platform(quotations, platform);
  for (PlatformResult& platform : result.platforms) cut_background(platform.background);
  for (std::string& note : result.notes) quotations.cut(note);
  result.notes.emplace_back(
      "This copy is for sharing: prompts, answers, servers' errors and log lines are left out.");
  // The checklist holds the buyer's view of the vendor, and the way out.
  for (auto& [topic, answer] : evidence.run.plan.checklist) answer = left_out;
  for (Platform& platform : evidence.run.plan.platforms) {
    cut_prose(platform.extra_body);
    for (auto& [topic, answer] : platform.background.checklist) answer = left_out;
  }
  for (auto& [name, seen] : evidence.platforms) {
    seen.answers.clear();
    seen.toggles.launches.clear();
    for (ImportedRun& run : seen.imported) run.failure.clear();
    for (auto& [feature, trial] : seen.features) quotations.cut(trial.detail);
  }
}

void leave_prices_out(Result& result) {
  if (!result.cost.ranking.empty()) result.notes.emplace_back("Prices and costs are left out too.");
  result.cost = {};
  for (PlatformResult& platform : result.platforms) {
    std::erase_if(platform.figures,
                  [](const Figure& figure) { return figure.metric.id.starts_with("cost_"); });
  }
}

}  // namespace shakedown
