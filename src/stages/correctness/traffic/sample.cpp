#include "stages/correctness/traffic/sample.hpp"

#include "base/text.hpp"
#include "stages/correctness/cases.hpp"
#include "stages/correctness/checks/context.hpp"
#include "stats/distributions.hpp"

namespace shakedown::correctness {
namespace {

constexpr int loaded_streams = 8;
// A first look at this many answers fails most faulty platforms, and saves the rest.
constexpr int first_look = 96;
constexpr int first_builtin = 48;
constexpr int largest_batch = 512;
// A server that answers nothing must not be asked for ever.
constexpr int most_barren_batches = 3;
constexpr Duration longest_screening = 10min;
constexpr std::array lighter_loads{1, 4, 8};

struct SentSoFar {
  int mixed = 0;
  int barren = 0;  // The latest batches in a row that gave next to no answer under load.
  Duration took{};
  std::set<int> focused_streams;
  int focused_batches = 0;
  int admitted = 256;  // The most streams, if the server turned most requests away.
};

SentSoFar sent_so_far(const PlatformEvidence& own, const Population& population) {
  SentSoFar sent;
  for (const Screening& screening : own.all<Screening>()) {
    if (screening.extra.streams == 0) continue;
    sent.took += screening.took;
    if (screening.extra.focused) {
      sent.focused_streams.insert(screening.extra.streams);
      ++sent.focused_batches;
      continue;
    }
    const auto useful = std::ranges::count_if(
        screening.answers, [&](const TrafficLabel& label) { return population.holds(label); });
    sent.barren = 16 * useful < screening.extra.next - sent.mixed ? sent.barren + 1 : 0;
    sent.mixed = screening.extra.next;
    if (2 * std::ranges::count_if(
                screening.answers,
                [](const TrafficLabel& label) { return label.shows(Symptom::busy); }) >
        std::ssize(screening.answers))
      sent.admitted = std::ranges::max(screening.answers, {}, &TrafficLabel::streams).streams;
  }
  return sent;
}

// The first batch has few streams, and the others as many as the load ended with. Odd sizes are
// where padded batches go wrong.
int extra_streams(const PlatformEvidence& own, const SentSoFar& sent) {
  if (sent.mixed == 0) return 13;
  int streams = 33;
  for (const LoadStep& step : own.steps) {
    if (carries_workload(step.purpose))
      streams =
          std::clamp(step.shape.closed() ? step.shape.streams : step.client.peak_open, 13, 256);
  }
  return std::min(streams, sent.admitted);
}

template <class Test>
int count_of_labels(const std::vector<TrafficLabel>& labels, Test test) {
  return static_cast<int>(std::ranges::count_if(
      labels, [&](const TrafficLabel& label) { return label.answered() && test(label); }));
}

TrafficOrder missing_requests(const PlatformEvidence& own, const TrafficBudget& budget,
                              const TrafficNeeds& needs) {
  const std::vector<TrafficLabel> labels = screened_answers(own);
  const Population population = population_of(own);
  const SentSoFar sent = sent_so_far(own, population);
  const int streams = extra_streams(own, sent);
  if (sent.barren >= most_barren_batches) return {};
  const int held =
      count_of_labels(labels, [&](const TrafficLabel& label) { return population.holds(label); });
  int missing = std::max((2 * budget.builtin) - sent.mixed, needs.scored - held);
  if (sent.took < longest_screening)
    missing = std::max(missing, budget.to_screen - static_cast<int>(labels.size()));
  if (missing > 0)
    return {sent.mixed == 0 ? 2 * first_builtin
                            : std::clamp(missing + (missing / 6), 2 * streams, largest_batch),
            streams};
  for (const auto& [kind, wanted] : needs.of_kind) {
    const int lacking = wanted - count_of_labels(labels, [&](const TrafficLabel& label) {
                          return kind.holds(label.traits);
                        });
    if (lacking > 0 && sent.focused_batches < 16 &&
        (kind.traits & bits_of(RequestTrait::drill)) == 0)
      return {std::clamp(lacking, streams, largest_batch), streams, kind};
  }
  return {};
}

// Tries the faulty kind of request at lighter loads, to tell whether load is part of the trigger.
TrafficStep locate_trigger(const Evidence& evidence, const Platform& platform,
                           const RequestKind& kind) {
  const PlatformEvidence& own = evidence.of(platform.name);
  if ((kind.traits & bits_of(RequestTrait::drill)) != 0) return {};
  const SentSoFar sent = sent_so_far(own, {});
  for (const int streams : lighter_loads) {
    if (streams <= most_streams(evidence.plan(), platform) &&
        !sent.focused_streams.contains(streams))
      return {{8 + (2 * streams), streams, kind}};
  }
  TrafficStep step;
  std::set<int> picked;
  for (const Answer* answer : traffic_answers(own))
    picked.insert(answer->asked.traffic.value().order);
  for (int order = 0; const Screening& screening : own.all<Screening>()) {
    const bool is_light =
        screening.extra.focused && has_item(lighter_loads, screening.extra.streams);
    for (const TrafficLabel& label : screening.answers) {
      if (is_light && label.answered() && !picked.contains(order))
        step.picks.push_back({label, order});
      ++order;
    }
  }
  return step;
}

}  // namespace

int answers_to_rule_out(double share, int faulty) {
  const auto sizes = std::views::iota(faulty + 1, 1 << 30);
  return *std::ranges::partition_point(
      sizes, [&](int size) { return 1 - binomial_tail(faulty + 1, size, share) > pass_alpha; });
}

TrafficBudget traffic_budget(const Plan& plan, const Platform& platform) {
  const double share = plan.requirements.faulty_requests.value_or(plan.quick ? 0.05 : 0.005);
  const int needed = answers_to_rule_out(share, 0);
  // A server that others use, or that bills by the token, gets nothing only to be screened.
  const bool is_ours = !is_shared(plan, platform) && !is_metered(platform);
  const int most = std::max(4 * needed, 600);
  if (plan.quick) return {share, needed, most, 0, first_builtin, 3, 12, 12};
  return {share, needed, most, is_ours ? 5 * needed : 0, 288, 12, 24, 48};
}

RequestKind kind_of(const TrafficLabel& label) {
  using enum RequestTrait;
  constexpr int written = bits_of(own, streamed, sampled, penalized, tools, format, images,
                                  later_turn, tool_result, drill);
  return {written, label.traits & written};
}

std::string Population::words() const {
  return streams < loaded_streams ? fmt::format("from {} up", counted(streams, "stream"))
                                  : "under load";
}

// A quota, or a server that answers faster than requests are sent, reaches its peak only for a
// moment. So the load that counts is the highest that half of some batch was answered at.
Population population_of(const PlatformEvidence& own) {
  Population population;
  for (const Screening& screening : own.all<Screening>()) {
    population.own |= std::ranges::any_of(
        screening.answers, [](const TrafficLabel& label) { return label.has(RequestTrait::own); });
  }
  // Once the run has slowed to a quota, the load of an earlier burst can't be had again.
  const bool is_paced =
      std::ranges::any_of(own.interruptions,
                          [](const Interruption& each) { return each.paced_to.has_value(); }) &&
      std::ranges::any_of(own.all<Screening>(),
                          [](const Screening& each) { return each.extra.streams > 0; });
  int most = 1;
  for (const Screening& screening : own.all<Screening>()) {
    if (is_paced && screening.extra.streams == 0) continue;
    std::vector<int> loads;
    for (const TrafficLabel& label : screening.answers) {
      if (population.holds(label)) loads.push_back(label.streams);
    }
    if (loads.empty()) continue;
    const auto middle = loads.begin() + (std::ssize(loads) / 2);
    std::ranges::nth_element(loads, middle);
    most = std::max(most, *middle);
  }
  population.streams = std::min(most, loaded_streams);
  return population;
}

TrafficStep next_traffic(const Evidence& evidence, const Platform& platform, bool at_once) {
  const Plan& plan = evidence.plan();
  const PlatformEvidence& own = evidence.of(platform.name);
  const bool is_pending = std::ranges::any_of(own.answers, awaits_score);
  if (!evidence.run.samples_traffic || role_of(plan, platform) != Role::candidate ||
      lacks_scorer(plan) || (is_pending && !at_once))
    return {};
  TrafficBudget budget = traffic_budget(plan, platform);
  TrafficNeeds needs;
  if (!is_pending) {
    const NeededEvidence needed = needed_evidence(evidence, platform);
    if (needed.traffic.faulty_kind)
      return locate_trigger(evidence, platform, *needed.traffic.faulty_kind);
    if (needed.has_failed || !drift_threshold(evidence).problem.empty()) return {};
    needs = needed.traffic;
  }
  // A sample that can't grow later has room for one faulty answer.
  needs.scored =
      std::clamp(needs.scored, at_once ? answers_to_rule_out(budget.share, 1) : budget.to_score,
                 budget.most_scored);
  if (needs.more_screened && !is_metered(platform)) {
    budget.to_screen = 3 * std::max(budget.to_screen, budget.to_score);
    budget.suspects *= 3;
  }
  if (!at_once && std::ssize(traffic_answers(own)) < first_builtin && needs.scored > first_look) {
    needs.scored = first_look;
    budget.builtin = first_builtin;
    budget.to_screen = 0;
    budget.per_slice = 3;
  }
  for (auto& [kind, wanted] : needs.of_kind) wanted = std::min(wanted, budget.most_scored);
  if (const TrafficOrder order = missing_requests(own, budget, needs); order.requests > 0)
    return {order};
  return {.picks = pick_answers(own, budget, needs, plan.seed)};
}

}  // namespace shakedown::correctness
