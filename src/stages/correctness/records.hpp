// What the correctness stage stores beside its answers and their scores.
#pragma once

#include "evidence/evidence.hpp"

namespace shakedown::correctness {

// A batch that the correctness stage sends itself, for what the load gave too little of.
struct ExtraBatch {
  int streams = 0;       // 0 for a unit of another stage.
  bool focused = false;  // It holds only one kind of request, taken from a list of its own.
  int next = 0;          // Where in its list the following batch begins.
};
BOOST_DESCRIBE_STRUCT(ExtraBatch, (), (streams, focused, next))

// Every answer of one unit of work, as the screen saw it.
struct Screening {
  static constexpr std::string_view record_kind = "screening";
  std::string unit;  // Its key.
  ExtraBatch extra;
  Duration took{};
  std::vector<TrafficLabel> answers;            // In the order of storing.
  std::map<std::string, std::string> replicas;  // Their names, by their hashes.
};
BOOST_DESCRIBE_STRUCT(Screening, (), (unit, extra, took, answers, replicas))

constexpr std::array prefix_lengths{1, 2, 20};

// A platform's likeliest tokens after the start of a plain sentence.
struct PrefixLogprobs {
  std::vector<int> ids;
  std::vector<Token> top;
};
BOOST_DESCRIBE_STRUCT(PrefixLogprobs, (), (ids, top))

struct PrefixProbe {
  static constexpr std::string_view record_kind = "prefix_probe";
  std::vector<PrefixLogprobs> prefixes;
};
BOOST_DESCRIBE_STRUCT(PrefixProbe, (), (prefixes))

// A platform's screened answers. A TrafficCase's `order` is a place in this list.
inline std::vector<TrafficLabel> screened_answers(const PlatformEvidence& evidence) {
  std::vector<TrafficLabel> labels;
  for (const Screening& screening : evidence.all<Screening>()) append(labels, screening.answers);
  return labels;
}

}  // namespace shakedown::correctness
