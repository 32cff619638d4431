// What is asked under each condition, and how much. A case depends only on the plan, the workload
// and its index, so that every platform and every later run gets the same one.
#pragma once

#include "evidence/evidence.hpp"
#include "protocol/generation.hpp"

namespace shakedown::correctness {

struct SampleBudget {
  int workload_rows = 0;  // The most workload rows under one condition.
  int most_prompts = 0;   // The most prompts under a condition that must meet the tolerance.
  int most_in_smoke_test = 0;
  int task_rows = 0;
  int per_length = 0;
  double smoke_test_factor = 0;  // A smoke test must rule out this many times the threshold.
};

SampleBudget sample_budget(const Plan& plan);

// The workload's distinct rows by kind, in a seeded order.
struct RowPool {
  std::vector<const Prompt*> text;
  std::vector<const Prompt*> images;
  std::vector<const Prompt*> tasks;
};

RowPool pool_of(const Workload& workload, int seed);
WorkloadFacts facts_of(const Workload& workload);

// The token lengths to test, within what the plan and both servers allow; empty or 0 if none fit.
struct CaseLengths {
  std::vector<int> sweep;
  std::vector<int> boundaries;
  int short_answer = short_answer_tokens;
  int cached = 0;
  int long_answer = 0;
  int whole_answer = 0;  // The room that a model needs to think, and then to answer.
  int context = 0;       // The smaller of the two.
};

CaseLengths lengths_for(const Evidence& evidence, const Platform& platform);

struct CaseSource {
  const Plan& plan;
  const RowPool& pool;
  const Profile& profile;  // Sizes the long prompts.
  CaseLengths lengths;
};

// `index` counts the condition's earlier cases with the same `from_workload` and `length`.
Case make_case(const CaseSource& source, Condition condition, bool from_workload, int length,
               int index);

// Whether something other than the model chose among the tokens, such as a response format.
bool is_steered(const Case& asked);

// Whether both it and the reference decode greedily, as far as their profiles are known.
bool can_be_scored(const Evidence& evidence, const Platform& platform);

bool awaits_score(const Answer& answer);

// Whether the condition must meet the tolerance itself. The others are smoke tests.
bool is_main(const Plan& plan, Condition condition);

Generation generation_for(const Case& asked, const Profile& profile, bool is_reference);

}  // namespace shakedown::correctness
