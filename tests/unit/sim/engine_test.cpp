#include "sim/engine.hpp"

#include <gmock/gmock.h>

#include "sim/vocabulary.hpp"
#include "workload/builtin.hpp"

namespace shakedown::sim {
namespace {

using testing::ElementsAre;

// Sends requests at time 0, and notes when each gets a token.
struct Rig {
  explicit Rig(Settings given, const std::string& fault = "") : settings(std::move(given)) {
    if (!fault.empty()) settings.faults.push_back(parse_fault(fault));
  }

  Ticket send(int tokens) {
    responses.push_back(std::make_shared<Response>(Response{static_cast<int>(responses.size())}));
    times.emplace_back();
    const Job job{.prompt = tokenize(story_prompt(0).text), .max_tokens = tokens, .streamed = true};
    return engine.submit(job, responses.back(), {});
  }

  void run(Duration lateness = {}) {
    while (engine.next_due() != Instant::max()) {
      const Instant at = engine.next_due() + lateness;
      for (const int socket : engine.step(at)) {
        if (!std::exchange(responses[socket]->bytes, {}).empty()) {
          times[socket].push_back(at.time_since_epoch());
        }
      }
    }
  }

  Settings settings;
  Engine engine{settings};
  std::vector<std::shared_ptr<Response>> responses;
  std::vector<std::vector<Duration>> times;
};

const Settings one_slot{.slots = 1, .ttft = 100ms, .tpot = 10ms};

TEST(SimEngine, TimesTokensFromTheMomentOfGettingASlot) {
  Rig rig(one_slot);
  rig.send(3);
  rig.send(2);
  rig.run();
  EXPECT_THAT(rig.times[0], ElementsAre(100ms, 110ms, 120ms));
  EXPECT_THAT(rig.times[1], ElementsAre(220ms, 230ms));
}

TEST(SimEngine, LatenessDoesNotAddUp) {
  Rig rig(one_slot);
  rig.send(3);
  rig.run(1ms);
  EXPECT_THAT(rig.times[0], ElementsAre(101ms, 111ms, 121ms));
}

TEST(SimEngine, AHangUpFreesTheSlotUnlessTheFaultKeepsIt) {
  for (const auto& [fault, first] : std::vector<std::pair<std::string, Duration>>{
           {"", 105ms}, {"no_cancel", 290ms}, {"ignore=cancellation", 290ms}}) {
    Rig rig(one_slot, fault);
    const Ticket ticket = rig.send(10);
    rig.send(1);
    rig.engine.hang_up(ticket, Instant(5ms));
    rig.run();
    EXPECT_THAT(rig.times[0], ElementsAre());
    EXPECT_THAT(rig.times[1], ElementsAre(first)) << fault;
  }
}

TEST(SimEngine, FaultsChangeTheTiming) {
  for (const auto& [fault, times] : std::vector<std::pair<std::string, std::vector<Duration>>>{
           {"slow=2", {200ms, 220ms, 240ms, 260ms}},
           {"stall=1s", {100ms, 110ms, 1120ms, 1130ms}},
           {"hang@after=3", {100ms, 110ms}}}) {
    Rig rig(one_slot, fault);
    rig.send(4);
    rig.run();
    EXPECT_EQ(rig.times[0], times) << fault;
  }
}

TEST(SimEngine, PausesAStreamThatNobodyReads) {
  Rig rig({});
  rig.send(3000);
  for (int round = 0; round < 2000; ++round) rig.engine.step(rig.engine.next_due());
  EXPECT_LT(rig.responses[0]->bytes.size(), 70000U);
  rig.run();
  EXPECT_TRUE(rig.responses[0]->finished);
}

TEST(SimPrefixCache, CountsWholeBlocksButNeverTheLastToken) {
  PrefixCache cache(1024);
  EXPECT_EQ(cache.admit(tokenize(filler(48, 1)), ""), 0);
  EXPECT_EQ(cache.admit(tokenize(filler(48, 1)), ""), 32);
  EXPECT_EQ(cache.admit(tokenize(filler(70, 1)), ""), 48);
  EXPECT_EQ(cache.admit(tokenize(filler(70, 1)), "salt"), 0);
}

TEST(SimHttp, ReadsARequestThatArrivesByteByByte) {
  RequestParser parser;
  std::string input;
  std::optional<HttpRequest> request;
  for (const char byte : std::string("POST /a?b HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")) {
    ASSERT_FALSE(request);
    request = parser.read(input += byte);
  }
  ASSERT_TRUE(request);
  EXPECT_EQ(request->path, "/a");
  EXPECT_EQ(request->body, "{}");
}

TEST(SimHttp, RefusesWhatIsMalformedOrTooLarge) {
  for (std::string input : {std::string("not http\r\n\r\n"), std::string(70000, 'a'),
                            std::string("POST / HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n")}) {
    EXPECT_THROW(RequestParser().read(input), Refusal);
  }
}

}  // namespace
}  // namespace shakedown::sim
