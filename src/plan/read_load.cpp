#include <algorithm>

#include "plan/keys.hpp"

namespace shakedown {

Keys load_keys(WorkloadSettings& workload) {
  return {
      {"demand", [&](const Field& f) { workload.demand = f.rate(); }},
      {"concurrency",
       [&](const Field& f) {
         for (const Field& item : f.list()) workload.concurrency.push_back(item.count(1, 10000));
         if (std::ranges::adjacent_find(workload.concurrency, std::greater_equal{}) !=
             workload.concurrency.end()) {
           f.refuse("the steps don't rise", "Write them like [1, 4, 16].");
         }
       }},
  };
}

}  // namespace shakedown
