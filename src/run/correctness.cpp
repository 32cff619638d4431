#include "run/correctness.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <atomic>
#include <future>
#include <iterator>

#include "base/text.hpp"
#include "io/clock.hpp"
#include "io/progress.hpp"
#include "judge/inquiry.hpp"
#include "probe/scoring.hpp"
#include "run/launch.hpp"
#include "run/stored_choices.hpp"
#include "run/work.hpp"

namespace shakedown {
namespace {

constexpr int scoring_streams = 4;
// So that an interruption loses little.
constexpr std::size_t answers_per_unit = 64;

// For the progress bar: about how long a case takes, in output tokens.
double weight_of(const Case& asked) { return asked.max_tokens + (asked.length / 8.0); }

double weight_of(const Batch& batch) {
  double weight = 0;
  for (const Case& asked : batch) weight += weight_of(asked);
  return weight;
}

std::vector<Answer> ask_batch(const Work& work, const Server& server, const Batch& batch,
                              bool is_reference, Progress& progress) {
  std::vector<Answer> answers;
  std::size_t sent = 0;
  int hung = 0;
  const int streams =
      server.shared ? std::min(batch.front().streams, shared_streams) : batch.front().streams;
  Client(server.endpoint)
      .run(
          streams,
          [&]() -> std::optional<Exchange> {
            // Each further request to a server that hangs would wait out its whole timeout.
            if (sent == batch.size() || hung >= 3) return std::nullopt;
            answers.emplace_back();
            return Exchange{.request = build_request(
                                generation_for(batch[sent++], server.profile, is_reference),
                                server.platform, server.profile)};
          },
          [&](std::size_t place, Exchange exchange) {
            hung += exchange.outcome.timed_out() ? 1 : 0;
            answers[place] = answer_to(batch[place], exchange);
            work.keep(std::move(exchange));
            progress.advance(weight_of(batch[place]));
          });
  return answers;
}

// A task row or a control has no other case that could stand in for it.
void ask_shed_again(const Work& work, const Server& server, bool is_reference,
                    std::vector<Answer>& answers) {
  const Link link = patient(work.link());
  for (Answer& answer : answers) {
    Case asked = answer.asked;
    const bool is_control = is_reference && asked.streams <= shared_streams;
    if (!answer.outcome.shed() || (asked.condition != Condition::task && !is_control)) continue;
    asked.streams = 1;
    answer = answer_to(asked, link.generate(generation_for(asked, server.profile, is_reference)));
    if (answer.outcome.shed()) return;
  }
}

std::vector<Score> score_in_parallel(const Work& work, const Server& reference,
                                     const Methods& methods, std::span<const Answer* const> answers,
                                     Progress& progress) {
  std::vector<Score> scores(answers.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<int> failures = 0;
  const auto score_some = [&] {
    const Link link = patient(work.link());
    for (std::size_t i = next++; i < answers.size() && failures < 8; i = next++) {
      scores[i] = score_answer(link, methods, *answers[i]);
      // A reference in production drops a request now and then.
      for (Duration wait = 500ms; scores[i].reference_failed && wait <= 2s && failures < 8;
           wait *= 4) {
        pause_for(wait);
        scores[i] = score_answer(link, methods, *answers[i]);
      }
      failures += scores[i].reference_failed ? 1 : 0;
      progress.advance();
    }
  };
  std::vector<std::future<void>> threads(reference.shared ? shared_streams : scoring_streams);
  for (auto& thread : threads) thread = std::async(std::launch::async, score_some);
  for (auto& thread : threads) thread.get();
  const auto failed = std::ranges::find_if(scores, &Score::reference_failed);
  if (failures >= 8 || (failed != scores.end() && !generates(reference)))
    throw Down(outage_of(reference, "while scoring, " + failed->problem));
  return scores;
}

void score_platform(Journal& journal, const Server& reference, const std::string& name) {
  const std::vector<const Answer*> answers = unscored_answers(journal.evidence.of(name));
  if (answers.empty()) return;
  Progress progress(fmt::format("{}: scoring {} of {}", reference.platform.name,
                                counted(std::ssize(answers), "answer"),
                                name == reference.platform.name ? "its own" : name),
                    static_cast<double>(answers.size()));
  const Methods methods = journal.evidence.reference().methods.value_or(Methods{});
  for (std::size_t first = 0; first < answers.size(); first += answers_per_unit) {
    const auto some =
        std::span(answers).subspan(first, std::min(answers_per_unit, answers.size() - first));
    const Work work(journal, reference, fmt::format("score {} {}", name, some.front()->number));
    std::vector<Score> scores = score_in_parallel(work, reference, methods, some, progress);
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < some.size(); ++i)
      entries.push_back({name, Scored{some[i]->number, std::move(scores[i])}});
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

void gather(Journal& journal, const Server& server, const std::vector<Batch>& batches) {
  const std::string& name = server.platform.name;
  double weight = 0;
  std::int64_t cases = 0;
  for (const Batch& batch : batches) {
    weight += weight_of(batch);
    cases += std::ssize(batch);
  }
  if (cases == 0) return;
  Progress progress(fmt::format("{}: answering {}", name, counted(cases, "prompt")), weight);
  for (const Batch& batch : batches) {
    int number = static_cast<int>(journal.evidence.of(name).answers.size());
    const Case& first = batch.front();
    const Work work(journal, server,
                    fmt::format("answers {} {}", name_of(first.condition), number + 1));
    std::vector<Answer> answers =
        ask_batch(work, server, batch,
                  name == journal.plan().reference || keeps_choices(journal.plan()), progress);
    ask_shed_again(work, server, name == journal.plan().reference, answers);
    std::optional<Outcome> failure;
    for (Answer& answer : answers) {
      answer.number = ++number;
      if (!failure && !answer.outcome.completed()) failure = answer.outcome;
    }
    const bool down = failure && !generates(server);
    // A reference that fell over would otherwise seem to have refused these.
    if (!down || name != journal.plan().reference)
      work.finish({std::move_iterator(answers.begin()), std::move_iterator(answers.end())});
    if (!down) continue;
    const std::string length =
        first.length > 0 ? fmt::format(", at {} prompt tokens", first.length) : "";
    throw Down(outage_of(
        server, fmt::format("it stopped generating {}, at {}{}: {}", label_of(first.condition),
                            counted(first.streams, "stream"), length, describe(*failure))));
  }
}

std::vector<Answer> ask_cases(const Work& work, const Server& server, const Batch& batch,
                              bool is_reference) {
  Progress progress(
      fmt::format("{}: answering {} {}", server.platform.name, counted(std::ssize(batch), "prompt"),
                  label_of(batch.front().condition)),
      weight_of(batch));
  std::vector<Answer> answers = ask_batch(work, server, batch, is_reference, progress);
  ask_shed_again(work, server, is_reference, answers);
  return answers;
}

std::vector<Score> score_answers(const Work& work, const Server& reference, const Methods& methods,
                                 const std::vector<const Answer*>& answers) {
  Progress progress(fmt::format("{}: scoring {}", reference.platform.name,
                                counted(std::ssize(answers), "answer")),
                    static_cast<double>(answers.size()));
  return score_in_parallel(work, reference, methods, answers, progress);
}

void keep_answers(Journal& journal, const Server& server, const Batch& cases) {
  Progress progress(fmt::format("{}: answering {} again, for a later run to be scored by",
                                server.platform.name, counted(std::ssize(cases), "prompt")),
                    weight_of(cases));
  const Work work(journal, server, "kept answers");
  std::vector<Record> kept;
  for (Answer& answer : ask_batch(work, server, cases, true, progress))
    kept.emplace_back(KeptAnswer{std::move(answer)});
  work.finish(std::move(kept));
}

void score_pending(Journal& journal, const Server& reference, const Pool& pool) {
  const Platform& platform = reference.platform;
  if (!journal.evidence.reference().methods) {
    const Progress progress(platform.name + ": finding how it can score", 0);
    const Work work(journal, reference, "methods");
    const Methods methods = find_methods(patient(work.link()), reference.shared);
    if (methods.usable.empty() || !generates(reference))
      throw Down(
          outage_of(reference, "it gave no usable answer while its ways of scoring were tried"));
    work.finish({methods});
  }
  for (std::vector<Batch> controls;; gather(journal, reference, controls)) {
    for (const Platform& each : journal.plan().platforms)
      score_platform(journal, reference, each.name);
    controls = next_controls(journal.evidence, pool);
    if (controls.empty()) return;
  }
}

}  // namespace shakedown
