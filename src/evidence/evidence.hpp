// Everything that a run observed. Stages add records; measures and judges only read the result.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "evidence/answer.hpp"
#include "evidence/exchange.hpp"
#include "evidence/profile.hpp"
#include "plan/plan.hpp"

namespace shakedown {

struct LoadStep {
  int streams = 1;
  bool confirms = false;  // A longer repeat on fresh requests, to bound the latencies.
  double client_cpu = 0;  // The share of one core that shakedown's own loop took.
  std::vector<Timing> timings;
  std::optional<Outage> death;  // If the server no longer generated afterwards.
};

// The reference's try at a workload row that failed on a candidate.
struct RowControl {
  int row = 0;
  Outcome outcome;
};

enum class Support { works, refused, ignored, wrong, crashed, untestable };
constexpr auto names_of(Support /*tag*/) {
  return std::to_array<std::string_view>(
      {"works", "refused", "ignored", "wrong", "crashed", "untestable"});
}

struct FeatureTrial {
  Feature feature = Feature::streaming;
  Support support = Support::untestable;
  std::string detail;
  int length = 0;        // For `context`: the tokens that were tried.
  std::string log_tail;  // After a crash of a launched server.
};

struct Scored {
  int answer = 0;
  Score score;
};

struct StageDone {
  Stage stage = Stage::capability;
};

// The order names the kinds in the evidence file; see store/codec.cpp.
using Record = std::variant<Profile, Methods, Outage, Answer, Scored, LoadStep, RowControl,
                            FeatureTrial, StageDone>;

struct PlatformEvidence {
  std::optional<Profile> profile;
  std::optional<Methods> methods;
  std::optional<Outage> outage;
  std::vector<Answer> answers;  // In the order in which they were asked for.
  std::vector<LoadStep> steps;
  std::map<int, Outcome> row_controls;
  std::map<Feature, FeatureTrial> features;
  std::set<Stage> finished;
};

struct WorkloadFacts {
  std::string name;    // Empty for the built-in prompts.
  std::string digest;  // Of the prompts as read, so that a copy of the file matches.
  int rows = 0;
  // Distinct rows of each kind.
  int text_rows = 0;
  int image_rows = 0;
  int task_rows = 0;
  bool chat_only = false;
};

struct RunHeader {
  std::string program_version;
  Instant began;
  Plan plan;
  WorkloadFacts workload;
};

struct Evidence {
  RunHeader run;
  std::map<std::string, PlatformEvidence> platforms;

  [[nodiscard]] const Plan& plan() const { return run.plan; }
  // Empty for a platform that was never reached, or for no platform.
  [[nodiscard]] const PlatformEvidence& of(const std::string& platform) const;
  [[nodiscard]] const PlatformEvidence& reference() const { return of(run.plan.reference); }
};

void add(PlatformEvidence& evidence, Record record);

}  // namespace shakedown
