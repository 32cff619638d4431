#include "stages/correctness/run/run.hpp"

#include <future>

#include "base/text.hpp"
#include "io/progress.hpp"
#include "judge/quota.hpp"
#include "protocol/dialect.hpp"
#include "protocol/handshake.hpp"
#include "runner/deploy.hpp"
#include "runner/pilot/stored_reference.hpp"
#include "runner/repeat.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/scoring/scoring.hpp"
#include "stages/correctness/traffic/grade.hpp"

namespace shakedown::correctness {
namespace {

constexpr int scoring_streams = 4;
// A candidate that scores itself has borne heavier loads already.
constexpr int own_scoring_streams = 16;
// Units are small, so that an interruption loses little work.
constexpr std::size_t answers_per_unit = 64;

// For the progress bar: about how long a case takes, in output tokens.
double weight_of(const Case& asked) { return asked.max_tokens + (asked.length / 8.0); }

double weight_of(const CaseBatch& batch) {
  double weight = 0;
  for (const Case& asked : batch) weight += weight_of(asked);
  return weight;
}

// Returns fewer answers than the batch has cases if the server stopped replying.
std::vector<Answer> ask_batch(const WorkUnit& work, const Server& server, const CaseBatch& batch,
                              bool is_reference, Progress& progress) {
  const Link link = work.link([&](std::size_t place, const Exchange& /*exchange*/) {
    if (work.attempt() == 0) progress.advance(weight_of(batch[place]));
  });

  std::vector<Request> requests;
  for (const Case& asked : batch)
    requests.push_back(link.request(generation_for(asked, server.profile, is_reference)));
  std::vector<Answer> answers;
  std::vector<Timing> timings;
  for (std::size_t place = 0;
       const Exchange& exchange : link.ask_all(requests, batch.front().streams)) {
    const Case& asked = batch[place++];
    if (exchange.outcome.ending == Ending::abandoned) continue;
    answers.push_back(answer_to(asked, exchange));
    timings.push_back(timing_of(exchange));
  }
  if (work.symptoms().shed_attempts > 0) {
    const int admitted = most_served_at_once(timings);
    for (Answer& answer : answers) answer.admitted_streams = admitted;
  }
  return answers;
}

bool was_dropped(const Score& score) { return score.reference_failed && !score.reference_refused; }

std::vector<Score> score_in_parallel(const WorkUnit& work, const Server& reference,
                                     const ScoringMethods& methods,
                                     std::span<const Answer* const> answers, int streams,
                                     Progress& progress) {
  std::vector<Score> scores(answers.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<int> failures = 0;
  const auto score_some = [&] {
    const Link link = work.link();
    for (std::size_t i = next++; i < answers.size() && failures < 8 && !work.will_be_repeated();
         i = next++) {
      scores[i] = score_answer(link, methods, *answers[i]);
      // A reference in production drops a request now and then.
      for (Duration wait = 500ms;
           was_dropped(scores[i]) && wait <= 2s && failures < 8 && !work.will_be_repeated();
           wait *= 4) {
        pause_for(wait);
        scores[i] = score_answer(link, methods, *answers[i]);
      }
      failures += was_dropped(scores[i]) ? 1 : 0;
      if (work.attempt() == 0) progress.advance();
    }
  };
  std::vector<std::future<void>> threads(reference.shared ? shared_streams : streams);
  for (auto& thread : threads) thread = std::async(std::launch::async, score_some);
  for (auto& thread : threads) thread.get();
  return scores;
}

// Returns the unit, for the caller to finish. Throws Down.
WorkUnit score_unit(Journal& journal, const Server& reference, const std::string& key,
                    std::span<const Answer* const> answers, std::vector<Score>& scores,
                    Progress& progress) {
  const std::string& name = reference.platform.name;
  const ScoringMethods methods = journal.evidence.of(name).methods.value_or(ScoringMethods{});
  const int streams =
      std::min(reference.most_streams,
               name == journal.plan().reference ? scoring_streams : own_scoring_streams);
  const auto [work, crash] = run_unit(journal, reference, key, [&](const WorkUnit& attempt) {
    scores = score_in_parallel(attempt, reference, methods, answers, streams, progress);
  });
  const auto failed = std::ranges::find_if(scores, was_dropped);
  if (crash || std::ranges::count_if(scores, was_dropped) >= 8)
    throw PlatformDown(outage_of(
        reference, "while scoring, " + (failed == scores.end() ? *crash : failed->problem)));
  return work;
}

void score_platform(Journal& journal, const Server& reference, const std::string& name) {
  const std::vector<const Answer*> answers = unscored_answers(journal.evidence.of(name));
  if (answers.empty()) return;
  Progress progress(fmt::format("{}: scoring {} of {}", reference.platform.name,
                                counted(std::ssize(answers), "answer"),
                                name == reference.platform.name ? "its own" : name),
                    static_cast<double>(answers.size()));
  for (std::size_t first = 0; first < answers.size(); first += answers_per_unit) {
    const auto some =
        std::span(answers).subspan(first, std::min(answers_per_unit, answers.size() - first));
    std::vector<Score> scores;
    const WorkUnit work =
        score_unit(journal, reference, fmt::format("score {} {}", name, some.front()->number), some,
                   scores, progress);
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < some.size(); ++i)
      entries.push_back({name, AnswerScore{some[i]->number, std::move(scores[i])}});
    work.finish_entries(std::move(entries));
  }
}

}  // namespace

std::vector<const Answer*> unscored_answers(const PlatformEvidence& evidence) {
  std::vector<const Answer*> answers;
  for (const Answer& answer : evidence.answers) {
    if (awaits_score(answer)) answers.push_back(&answer);
  }
  return answers;
}

void collect_answers(Journal& journal, const Server& server,
                     const std::vector<CaseBatch>& batches) {
  const std::string& name = server.platform.name;
  double weight = 0;
  std::int64_t cases = 0;
  for (const CaseBatch& batch : batches) {
    weight += weight_of(batch);
    cases += std::ssize(batch);
  }
  if (cases == 0) return;
  Progress progress(fmt::format("{}: answering {}", name, counted(cases, "prompt")), weight);
  for (const CaseBatch& batch : batches) {
    int number = static_cast<int>(journal.evidence.of(name).answers.size());
    const Case& first = batch.front();
    const bool is_reference = name == journal.plan().reference;
    std::vector<Answer> answers;
    const auto [work, crash] = run_unit(
        journal, server, fmt::format("answers {} {}", name_of(first.condition), number + 1),
        [&](const WorkUnit& attempt) {
          answers = ask_batch(attempt, server, batch, is_reference || keeps_choices(journal.plan()),
                              progress);
        });
    for (Answer& answer : answers) answer.number = ++number;
    // If the reference crashed, its failures are dropped, or they would look like refusals.
    if (!crash || !is_reference)
      work.finish({std::move_iterator(answers.begin()), std::move_iterator(answers.end())});
    if (!crash) continue;
    const std::string length =
        first.length > 0 ? fmt::format(", at {} prompt tokens", first.length) : "";
    throw PlatformDown(outage_of(
        server, fmt::format("it stopped generating {}, at {}{}: {}", label_of(first.condition),
                            counted(first.streams, "stream"), length, *crash)));
  }
}

std::vector<Answer> ask_cases(const WorkUnit& work, const Server& server, const CaseBatch& batch,
                              bool is_reference) {
  Progress progress(
      fmt::format("{}: answering {} {}", server.platform.name, counted(std::ssize(batch), "prompt"),
                  label_of(batch.front().condition)),
      weight_of(batch));
  return ask_batch(work, server, batch, is_reference, progress);
}

std::vector<Score> score_answers(Journal& journal, const Server& reference, const std::string& key,
                                 const std::vector<const Answer*>& answers) {
  Progress progress(fmt::format("{}: scoring {}", reference.platform.name,
                                counted(std::ssize(answers), "answer")),
                    static_cast<double>(answers.size()));
  std::vector<Score> scores;
  score_unit(journal, reference, key, answers, scores, progress).finish({});
  return scores;
}

void keep_answers(Journal& journal, const Server& server, const CaseBatch& cases) {
  Progress progress(fmt::format("{}: answering {} again, for a later run to be scored by",
                                server.platform.name, counted(std::ssize(cases), "prompt")),
                    weight_of(cases));
  std::vector<Answer> answers;
  const auto [work, crash] =
      run_unit(journal, server, "kept answers", [&](const WorkUnit& attempt) {
        answers = ask_batch(attempt, server, cases, true, progress);
      });
  if (crash)
    throw PlatformDown(outage_of(
        server, "it stopped generating on prompts that it had answered before: " + *crash));
  std::vector<Record> kept;
  kept.reserve(answers.size());
  for (Answer& answer : answers) kept.emplace_back(KeptAnswer{std::move(answer)});
  work.finish(std::move(kept));
}

void score_by_itself(Journal& journal, const Server& server, bool is_final) {
  const std::string& name = server.platform.name;
  if (!journal.evidence.of(name).methods) {
    ScoringMethods methods;
    run_unit(journal, server, "methods", [&](const WorkUnit& attempt) {
      methods = find_methods(attempt.link(), true);
    }).work.finish({methods});
  }
  const Answers answers =
      filtered(unscored_answers(journal.evidence.of(name)), [&](const Answer* answer) {
        return answer->asked.traffic && (is_final || !answer->asked.traffic->suspect);
      });
  const double limit = drift_threshold(journal.evidence).limit;
  Progress progress(
      fmt::format("{}: scoring {} of its own", name, counted(std::ssize(answers), "answer")),
      static_cast<double>(answers.size()));
  for (std::size_t first = 0; first < answers.size(); first += 4 * answers_per_unit) {
    const auto some =
        std::span(answers).subspan(first, std::min(4 * answers_per_unit, answers.size() - first));
    std::vector<Score> scores;
    const WorkUnit work =
        score_unit(journal, server, fmt::format("score {} {}", name, some.front()->number), some,
                   scores, progress);
    std::vector<Record> records;
    for (std::size_t i = 0; i < some.size(); ++i) {
      Answer scored = *some[i];
      Score& score = scored.score.emplace(std::move(scores[i]));
      score.by_itself = true;
      const Graded graded = grade_of(scored, limit);
      if (is_final ||
          (graded.tokens > 0 && !graded.is_faulty() && score.level != Level::text_agreement))
        records.emplace_back(AnswerScore{scored.number, std::move(score)});
    }
    work.finish(std::move(records));
  }
}

void score_pending(Journal& journal, const Server& reference, const RowPool& pool) {
  const Platform& platform = reference.platform;
  if (!journal.evidence.reference().methods) {
    const Progress progress(platform.name + ": finding how it can score", 0);
    ScoringMethods methods;
    const auto [work, crash] =
        run_unit(journal, reference, "methods", [&](const WorkUnit& attempt) {
          methods = find_methods(attempt.link(), reference.shared);
          greet(attempt.link());
        });
    if (methods.usable.empty() || crash)
      throw PlatformDown(
          outage_of(reference, "it gave no usable answer while its ways of scoring were tried"));
    work.finish({methods});
    if (reference.shared && !platform.scoring && reference.profile.tokenizer == vllm_dialect.name)
      say(platform.name +
          ": it could score several times faster with `scoring: prompt_logprobs`. That is off on a "
          "shared server, since it has crashed engines");
  }
  for (std::vector<CaseBatch> controls;; collect_answers(journal, reference, controls)) {
    for (const Platform& each : journal.plan().platforms)
      score_platform(journal, reference, each.name);
    controls = next_controls(journal.evidence, pool);
    if (controls.empty()) return;
  }
}

}  // namespace shakedown::correctness
