// An earlier run that stands in for the reference.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "run/journal.hpp"

namespace shakedown {

struct StoredReference {
  PlatformEvidence evidence;
  // What the reference chose for each prompt, as far as some answer agreed with it.
  std::map<std::string, std::vector<Pick>> choices;
};

// Throws UsageError if the run can't stand in for this plan and workload.
StoredReference load_stored_reference(const Plan& plan, const WorkloadFacts& workload);

// Copies in its profile and its own answers, once, so that the new run is whole by itself.
void adopt(Journal& journal, const StoredReference& stored);

void score_from_stored(Journal& journal, const StoredReference& stored);

}  // namespace shakedown
