#include <filesystem>

#include "plan/keys.hpp"

namespace shakedown {

Keys traffic_keys(const PlanSource& source, WorkloadSettings& workload) {
  return {
      {"file",
       [&](const Field& f) {
         workload.file = (std::filesystem::path(source.folder) / f.text()).lexically_normal();
         if (!source.exists(workload.file)) {
           f.refuse("there is no file " + workload.file, "The path starts at the plan's folder.");
         }
       }},
      {"max_tokens", [&](const Field& f) { workload.max_tokens = f.count(1, 1 << 20); }},
      {"api", [&](const Field& f) { workload.api = f.choice<Api>(); }},
  };
}

}  // namespace shakedown
