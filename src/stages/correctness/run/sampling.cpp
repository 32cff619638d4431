#include "stages/correctness/checks/context.hpp"
#include "stages/correctness/run/run.hpp"

namespace shakedown::correctness {
namespace {

constexpr int first_sample = 8;
constexpr int most_rows_to_prove = 4096;
// Odd sizes, and sizes just past a power of two, are where padded batches go wrong.
constexpr std::array opening_streams{5, 3, 13, 32};
constexpr std::array later_streams{7, 17, 33};

// Builds batches of the cases that a platform has not been asked yet.
class BatchPlanner {
 public:
  BatchPlanner(const Evidence& evidence, const RowPool& pool, const Platform& platform)
      : budget(sample_budget(evidence.plan())),
        source{evidence.plan(), pool, sizing_profile(evidence, platform),
               lengths_for(evidence, platform)},
        most_streams_(most_streams(evidence.plan(), platform)) {
    for (const Answer& answer : evidence.of(platform.name).answers) count(answer.asked);
  }

  int asked(Condition condition) { return totals_[condition]; }
  int rows_asked(Condition condition) { return indices_[{condition, true, 0}]; }
  int asked_at(Condition condition, int length) { return indices_[{condition, false, length}]; }
  [[nodiscard]] int image_rows() const {
    return std::min(budget.workload_rows, static_cast<int>(source.pool.images.size()));
  }
  [[nodiscard]] bool has_had(int streams) const {
    return streams_.contains(std::min(streams, most_streams_));
  }

  // The workload's rows come first, then built-in prompts, unless `own` says which.
  void add_batch(Condition condition, int cases, int streams = 1, int length = 0,
                 std::optional<bool> own = {}) {
    CaseBatch batch;
    while (std::ssize(batch) < cases) {
      const bool row = own.value_or(has_rows_left(condition));
      batch.push_back(
          make_case(source, condition, row, length, indices_[{condition, row, length}]));
      batch.back().streams = std::min(streams, most_streams_);
      count(batch.back());
    }
    if (!batch.empty()) batches.push_back(std::move(batch));
  }

  SampleBudget budget;
  CaseSource source;
  std::vector<CaseBatch> batches;

 private:
  // Prefers the reference's profile, so that every platform gets the same long prompts.
  static const Profile& sizing_profile(const Evidence& evidence, const Platform& platform) {
    static const Profile usual;
    const auto& profile = evidence.reference().profile ? evidence.reference().profile
                                                       : evidence.of(platform.name).profile;
    return profile ? *profile : usual;
  }

  bool has_rows_left(Condition condition) {
    if (condition == Condition::images || condition == Condition::task) return true;
    // The rows carry the user's own effort, and built-in prompts give answers long enough to judge.
    if (condition == Condition::after_thinking)
      return !source.pool.text.empty() && 2 * rows_asked(condition) < asked(condition);
    if (condition != Condition::alone && condition != Condition::under_load &&
        condition != Condition::logprobs_off)
      return false;
    const int most =
        condition == Condition::logprobs_off ? budget.workload_rows / 16 : budget.workload_rows;
    return rows_asked(condition) < std::min(most, static_cast<int>(source.pool.text.size()));
  }

  void count(const Case& asked) {
    ++totals_[asked.condition];
    ++indices_[{asked.condition, asked.prompt.line > 0, asked.length}];
    if (asked.condition == Condition::under_load) streams_.insert(asked.streams);
  }

  int most_streams_;
  std::map<Condition, int> totals_;
  std::map<std::tuple<Condition, bool, int>, int> indices_;
  std::set<int> streams_;
};

void plan_under_load(BatchPlanner& planner, int cases, std::optional<bool> own = {}) {
  for (const int streams : later_streams) {
    const int share = streams == later_streams.back() ? cases : std::min(cases, 2 * streams);
    planner.add_batch(Condition::under_load, share, std::min(streams, std::max(2, share)), 0, own);
    cases -= share;
  }
}

// Adds whatever the first sample of each condition still lacks.
void plan_first_samples(BatchPlanner& planner, const PlatformEvidence& own) {
  const SampleBudget& budget = planner.budget;
  const CaseLengths& lengths = planner.source.lengths;
  const RowPool& pool = planner.source.pool;
  const auto up_to = [&](Condition condition, int cases, int streams = 1) {
    planner.add_batch(condition, cases - planner.asked(condition), streams);
  };
  std::vector<int> streams(opening_streams.begin(), opening_streams.end());
  // The verdict must cover the load at which the platform's capacity is quoted.
  const auto last =
      std::ranges::find_if(own.steps.rbegin(), own.steps.rend(),
                           [](const LoadStep& step) { return carries_workload(step.purpose); });
  if (last != own.steps.rend()) {
    const int quoted =
        std::min(256, last->shape.closed() ? last->shape.streams : last->client.peak_open);
    if (quoted > streams.back()) streams.push_back(quoted);
  }
  for (const int count : streams) {
    if (!planner.has_had(count))
      planner.add_batch(Condition::under_load, std::max(count, 9), count);
  }
  for (const int length : lengths.sweep)
    planner.add_batch(Condition::long_prompts,
                      budget.per_length - planner.asked_at(Condition::long_prompts, length), 1,
                      length);
  for (const int length : lengths.boundaries)
    planner.add_batch(Condition::block_boundaries,
                      1 - planner.asked_at(Condition::block_boundaries, length), 1, length);
  if (lengths.long_answer > 0) up_to(Condition::late_in_answer, 2 * budget.per_length);
  if (lengths.whole_answer > 0) up_to(Condition::after_thinking, first_sample, 4);
  if (lengths.cached > 0) up_to(Condition::warm_cache, 3 * budget.per_length);
  up_to(Condition::images, std::min(2 * first_sample, static_cast<int>(pool.images.size())));
  if (own.profile && own.profile->top_logprobs > 0)
    up_to(Condition::logprobs_off, 2 * first_sample);
  up_to(Condition::isolation, 2 * budget.per_length);
  up_to(Condition::isolation, 4 * budget.per_length, 4);
  up_to(Condition::sampled, 3 * budget.per_length);
  up_to(Condition::task, std::min(budget.task_rows, static_cast<int>(pool.tasks.size())), 4);
}

// How many more answers the budget allows. In a main condition the workload's rows and built-in
// prompts are counted apart, since rows with short answers would use up what the prose needs.
int room_for(BatchPlanner& planner, Condition condition, bool own, bool far_above) {
  const SampleBudget& budget = planner.budget;
  const int asked = planner.asked(condition);
  if (condition == Condition::task) return 0;
  const int rows = planner.rows_asked(condition);
  // Rows are asked again only while they look wrong, which is worth settling even in a quick run.
  // A fault in one short answer of twenty takes thousands to prove.
  if (own && far_above && condition != Condition::logprobs_off &&
      is_main(planner.source.plan, condition))
    return most_rows_to_prove - rows;
  if (is_main(planner.source.plan, condition))
    return own ? std::max(512, budget.most_prompts * 3 / 4) - rows
               : budget.most_prompts - (asked - rows);
  if (own && condition == Condition::logprobs_off) return budget.workload_rows - rows;
  const int most = budget.most_in_smoke_test;
  // Images often get a few words each, so proving what looks wrong takes more of them.
  if (condition == Condition::images)
    return std::max(far_above ? budget.most_prompts : most, planner.image_rows()) - asked;
  return (most / (condition == Condition::late_in_answer ? 2 : 1)) - asked;
}

void plan_requested(BatchPlanner& planner, const SampleRequest& request) {
  const Condition condition = request.condition;
  const Plan& plan = planner.source.plan;
  const bool main = is_main(plan, condition);
  const int had = planner.asked(condition);
  const int images = planner.image_rows();
  int cases = main ? std::max(first_sample, request.prompts / 2)
                   : std::max(request.length > 0 ? 3 : 4, request.prompts / 2);
  if (main && !request.suspicious)
    cases = std::max(cases, plan.requirements.correctness.prompts - request.prompts);
  if (condition == Condition::images && !request.suspicious && had < images)
    cases = std::min(std::max(cases, had), images - had);
  // A server may call a tool where no row offers one.
  const std::optional<bool> own =
      request.own && !planner.source.pool.text.empty() ? std::optional(true) : std::nullopt;
  cases = std::min(std::max(cases, request.streams),
                   room_for(planner, condition, own.has_value(), request.far_above));
  const CaseLengths& lengths = planner.source.lengths;
  const std::vector<int>& points =
      condition == Condition::long_prompts ? lengths.sweep : lengths.boundaries;
  if (cases <= 0) return;
  if (condition == Condition::under_load && request.streams == 0) {
    plan_under_load(planner, cases, own);
  } else if (request.length == 0 &&
             (condition == Condition::long_prompts || condition == Condition::block_boundaries)) {
    for (const int length : points)
      planner.add_batch(condition, std::max(1, cases / static_cast<int>(points.size())), 1, length);
  } else {
    // A warm case must follow its cold one at once.
    planner.add_batch(condition, condition == Condition::warm_cache ? 3 * ((cases + 2) / 3) : cases,
                      condition == Condition::after_thinking ? 4 : std::max(1, request.streams),
                      request.length, own);
  }
}

void plan_whole_sample(BatchPlanner& planner, const PlatformEvidence& own) {
  const Plan& plan = planner.source.plan;
  const RowPool& pool = planner.source.pool;
  // Rows with a task tend to have short answers, which need prose beside them.
  const int rows = pool.tasks.empty() && plan.workload.max_tokens >= short_answer_tokens
                       ? 0
                       : std::min(planner.budget.workload_rows, static_cast<int>(pool.text.size()));
  const int size = rows + (planner.budget.most_prompts / (plan.quick ? 2 : 4));
  plan_first_samples(planner, own);
  planner.add_batch(Condition::alone, size - planner.asked(Condition::alone));
  plan_under_load(planner, size - planner.asked(Condition::under_load));
  const auto up_to = [&](Condition condition, int cases) {
    if (planner.asked(condition) > 0)
      planner.add_batch(condition, cases - planner.asked(condition));
  };
  const int smoke_test = planner.budget.most_in_smoke_test / (plan.quick ? 4 : 6);
  up_to(Condition::logprobs_off, plan.quick ? 2 * smoke_test : size / 2);
  up_to(Condition::images, std::max(planner.image_rows(), planner.budget.most_in_smoke_test));
  for (const Condition condition :
       {Condition::warm_cache, Condition::isolation, Condition::sampled, Condition::after_thinking})
    up_to(condition, 2 * smoke_test);
  for (const auto& [condition, points] :
       {std::pair{Condition::long_prompts, planner.source.lengths.sweep},
        {Condition::block_boundaries, planner.source.lengths.boundaries}}) {
    // With fewer, no single length could fail, and this sample can't grow later.
    const int each = std::max(8, smoke_test / std::max(1, static_cast<int>(points.size())));
    for (const int length : points)
      planner.add_batch(condition, each - planner.asked_at(condition, length), 1, length);
  }
}

// The reference and the baseline are not judged, so they get a sample of a fixed size.
void plan_fixed_sample(BatchPlanner& planner, Condition condition, int cases) {
  const int streams = condition == Condition::alone ? 1 : opening_streams.front();
  const int rows = std::min(cases / 2, static_cast<int>(planner.source.pool.text.size()));
  if (planner.asked(condition) == 0) planner.add_batch(condition, rows, streams, 0, true);
  planner.add_batch(condition, cases - planner.asked(condition), streams, 0, false);
}

// The reference answers alone only once a verdict depends on its noise, since that is slow.
void plan_finer_floor(BatchPlanner& planner, const PrecisionLimit& precision) {
  plan_fixed_sample(planner, Condition::alone, 2 * first_sample);
  const Condition condition = precision.noisiest;
  if (planner.batches.empty() && !precision.noise_is_sharp &&
      precision.noise > precision.limit / 20)
    plan_fixed_sample(planner, condition,
                      std::min(2 * planner.asked(condition), planner.budget.most_prompts));
}

}  // namespace

std::vector<CaseBatch> next_batches(const Evidence& evidence, const RowPool& pool,
                                    const Platform& platform, bool at_once) {
  const Plan& plan = evidence.plan();
  const PlatformEvidence& own = evidence.of(platform.name);
  BatchPlanner planner(evidence, pool, platform);
  if (role_of(plan, platform) == Role::baseline) {
    plan_fixed_sample(planner, Condition::under_load, plan.quick ? 96 : 256);
    return planner.batches;
  }
  if (has_failed_early(evidence, platform)) return {};
  if (at_once) plan_whole_sample(planner, own);
  if (planner.asked(Condition::alone) == 0) planner.add_batch(Condition::alone, first_sample);
  if (!planner.batches.empty() || std::ranges::any_of(own.answers, awaits_score) ||
      role_of(plan, platform) == Role::reference)
    return planner.batches;

  const NeededEvidence needs = needed_evidence(evidence, platform);
  if (needs.fails_alone || !drift_threshold(evidence).problem.empty()) return {};
  // A platform that is wrong at batch size 1 is wrong everywhere, so that is settled first.
  if (const SampleRequest* doubt = needs.doubt_alone()) {
    plan_requested(planner, *doubt);
    if (!planner.batches.empty()) return planner.batches;
    // It can no longer qualify, so the other conditions are only searched for a plain fault.
    planner.budget.most_prompts =
        std::max(planner.budget.most_in_smoke_test, 2 * Tolerance{}.prompts);
  }
  plan_first_samples(planner, own);
  // A request for a slice locates the doubt better, so it replaces one for its whole condition.
  std::set<std::tuple<Condition, int, int>> planned;
  std::set<Condition> sliced;
  for (const SampleRequest& request : needs.samples) {
    if (request.streams + request.length > 0 || request.own) sliced.insert(request.condition);
  }
  for (const SampleRequest& request : needs.samples) {
    const bool whole = request.streams + request.length == 0 && !request.own;
    if ((whole && sliced.contains(request.condition)) ||
        !planned.emplace(request.condition, request.streams, request.length).second)
      continue;
    plan_requested(planner, request);
  }
  return planner.batches;
}

std::vector<CaseBatch> next_smoke_test(const Evidence& evidence, const RowPool& pool,
                                       const Platform& platform) {
  BatchPlanner planner(evidence, pool, platform);
  if (planner.asked(Condition::alone) == 0 ||
      needed_evidence(evidence, platform).doubt_alone() != nullptr)
    planner.add_batch(Condition::alone, first_sample);
  return planner.batches;
}

std::vector<CaseBatch> next_controls(const Evidence& evidence, const RowPool& pool) {
  const Plan& plan = evidence.plan();
  const Platform& reference = *find_platform(plan, plan.reference);
  BatchPlanner planner(evidence, pool, reference);
  // A high noise floor raises the threshold and may be one unlucky token, so sample more.
  const DriftThreshold threshold = drift_threshold(evidence);
  const bool high = threshold.noise_floor > plan.requirements.correctness.drift / 3;
  plan_fixed_sample(planner, Condition::under_load, (plan.quick ? 16 : 48) * (high ? 4 : 1));
  if (!planner.batches.empty()) return planner.batches;

  std::map<Condition, CaseBatch> wanted;
  std::set<std::string> identities;
  for (const Platform& platform : plan.platforms) {
    if (role_of(plan, platform) != Role::candidate || evidence.of(platform.name).answers.empty())
      continue;
    const NeededEvidence needs = needed_evidence(evidence, platform);
    if (needs.finer_floor && !needs.has_failed && planner.batches.empty())
      plan_finer_floor(planner, *threshold.precision);
    for (const Answer* answer : needs.controls) {
      if (!identities.insert(identity(answer->asked)).second) continue;
      CaseBatch& batch = wanted[answer->asked.condition];
      batch.push_back(answer->asked);
      if (auto& traffic = batch.back().traffic) traffic->bans_end = false;
      batch.back().streams = answer->asked.condition == Condition::warm_cache ? 1 : shared_streams;
    }
  }
  for (auto& [condition, batch] : wanted) planner.batches.push_back(std::move(batch));
  return planner.batches;
}

}  // namespace shakedown::correctness
