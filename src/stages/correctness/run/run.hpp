// The two halves of the correctness stage: collecting answers, and having the reference score them.
// stage_order.cpp alternates them until the checks need no more.
#pragma once

#include "runner/work.hpp"
#include "stages/correctness/cases.hpp"

namespace shakedown::correctness {

// Decides what to ask next, from what the checks still need. It sends nothing itself.

// Cases of one condition, to be asked with the same number of streams.
using CaseBatch = std::vector<Case>;

// The next batches to ask; empty once the answers suffice or the budget is spent. `at_once` asks
// for one large sample that usually decides, for when scoring happens later.
std::vector<CaseBatch> next_batches(const Evidence& evidence, const RowPool& pool,
                                    const Platform& platform, bool at_once);

// The first prompts at batch size 1, and more of them while they look wrong.
std::vector<CaseBatch> next_smoke_test(const Evidence& evidence, const RowPool& pool,
                                       const Platform& platform);

// What the reference must answer itself: cases for its noise floor, and controls for any doubt.
std::vector<CaseBatch> next_controls(const Evidence& evidence, const RowPool& pool);

// Sends the cases to a platform, with each batch as one unit of work. Throws Down.
void collect_answers(Journal& journal, const Server& server, const std::vector<CaseBatch>& batches);

// These ask and score without recording the results. `score_answers` throws Down.
std::vector<Answer> ask_cases(const WorkUnit& work, const Server& server, const CaseBatch& batch,
                              bool is_reference);
std::vector<Score> score_answers(Journal& journal, const Server& reference, const std::string& key,
                                 const std::vector<const Answer*>& answers);

// Records answers that a later run can be scored against; see stored_choices.hpp.
void keep_answers(Journal& journal, const Server& server, const CaseBatch& cases);

// Has the reference score every answer that lacks a score, and give its own controls. Throws Down.
void score_pending(Journal& journal, const Server& reference, const RowPool& pool);

// Has a candidate score the answers from its own traffic. Unless that `is_final`, the suspects and
// all that it finds fault with are left to the reference. Throws Down.
void score_by_itself(Journal& journal, const Server& server, bool is_final);

// Whether the platform can give its logprobs after short prefixes, and has not. Beside the
// reference's, they show the cause of a failure.
bool lacks_prefixes(const PlatformEvidence& evidence);
void probe_prefixes(Journal& journal, Server& server);  // Throws Down.

// The platform's answers that are fit to be scored and have not been.
std::vector<const Answer*> unscored_answers(const PlatformEvidence& evidence);

}  // namespace shakedown::correctness
