#include "protocol/reply_reader.hpp"

#include <gmock/gmock.h>

namespace shakedown {
namespace {

constexpr const char* says_hi = R"({"choices":[{"delta":{"content":"Hi"}}]})";
constexpr const char* stops = R"({"choices":[{"delta":{},"finish_reason":"stop"}]})";

// Each piece arrives one second after the last.
Exchange read_pieces(const std::vector<std::string>& pieces, int status = 200,
                     const Request& request = {.route = Route::chat, .streamed = true}) {
  ReplyReader reader({.request = request});
  reader.head(status);
  Instant at;
  for (const std::string& piece : pieces) reader.body(piece, at += 1s);
  return reader.finish({}, at);
}

Exchange read_stream(std::vector<std::string> messages) {
  for (std::string& message : messages) message = "data: " + message + "\n\n";
  return read_pieces(messages);
}

TEST(ReplyReader, TheFirstTokenIsNotTheRoleChunk) {
  const Exchange exchange = read_stream(
      {R"({"choices":[{"delta":{"role":"assistant","content":null}}]})", says_hi, says_hi, stops,
       R"({"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3,)"
       R"("prompt_tokens_details":{"cached_tokens":6}}})",
       "[DONE]"});
  EXPECT_TRUE(exchange.outcome.ok());
  EXPECT_EQ(exchange.reply.text, "HiHi");
  EXPECT_EQ(timing_of(exchange).first, Instant(2s));
  EXPECT_EQ(timing_of(exchange).last, Instant(3s));
  EXPECT_EQ(exchange.reply.usage.output_tokens, 3);
  EXPECT_EQ(exchange.reply.usage.cached_tokens, 6);
}

TEST(ReplyReader, OnlyAFinishReasonMakesASuccess) {
  EXPECT_EQ(read_stream({says_hi, stops}).outcome.ending, Ending::ok);
  EXPECT_EQ(read_stream({says_hi, "[DONE]"}).outcome.ending, Ending::cut);
  EXPECT_EQ(read_stream({stops, "[DONE]"}).outcome.ending, Ending::empty);
  EXPECT_EQ(read_stream({says_hi, "{oops", stops}).outcome.ending, Ending::malformed);
  for (const char* body : {"", "OK", "{}", "<html>Sign in</html>", R"({"choices":[]})"}) {
    EXPECT_EQ(read_pieces({body}).outcome.ending, Ending::malformed) << body;
  }
}

TEST(ReplyReader, FindsAnErrorInsideHttp200) {
  for (const char* event :
       {R"(data: {"error":{"message":"abort now","code":500}})", R"(data: {"error":"abort now"})",
        R"(data: {"object":"error","message":"abort now"})", R"(error: {"message":"abort now"})",
        "event: error\ndata: abort now", R"(data: {"choices":[{"finish_reason":"abort"}]})"}) {
    const Outcome outcome = read_pieces({std::string("data: ") + says_hi + "\n\n", event,
                                         std::string("\n\ndata: ") + stops + "\n\n"})
                                .outcome;
    EXPECT_EQ(outcome.ending, Ending::stream_error) << event;
    EXPECT_THAT(outcome.error, testing::HasSubstr("abort")) << event;
  }
}

TEST(ReplyReader, GivesTheServersReasonForAnHttpError) {
  for (const char* body : {R"({"error":{"message":"too long"}})", R"({"detail":"too long"})",
                           R"({"error":"too long","error_type":"x"})", "too long\n"}) {
    EXPECT_EQ(describe(read_pieces({body}, 400).outcome), "HTTP 400: too long");
  }
  EXPECT_TRUE(read_pieces({}, 429).outcome.shed());
}

TEST(ReplyReader, TakesAWholeReplyWhereAStreamWasAsked) {
  const Exchange exchange = read_pieces(
      {"\n", R"({"choices":[{"text":"a"},)",
       R"({"index":1,"text":"b"}],"usage":{"prompt_tokens":0,"completion_tokens":0}})"});
  EXPECT_TRUE(exchange.outcome.ok());
  EXPECT_FALSE(exchange.reply.streamed);
  EXPECT_EQ(exchange.reply.text, "a");
  EXPECT_EQ(exchange.reply.choices, 2);
  EXPECT_FALSE(exchange.reply.usage.prompt_tokens);
  EXPECT_FALSE(exchange.reply.usage.output_tokens);
}

TEST(ReplyReader, KeepsReasoningAndToolCallsApart) {
  const auto delta = [](const std::string& fields) {
    return R"({"choices":[{"delta":{)" + fields + "}}]}";
  };
  const Reply reply =
      read_stream({delta(R"("reasoning":"a")"), delta(R"("reasoning":"b","reasoning_content":"b")"),
                   delta(R"("tool_calls":[{"index":0,"function":{"name":"f","arguments":"{"}}])"),
                   delta(R"("tool_calls":[{"index":0,"function":{"arguments":"}"}}])"),
                   delta(R"("tool_calls":[{"function":{"name":"g","arguments":{"x":1}}}])"), stops})
          .reply;
  EXPECT_EQ(reply.reasoning, "ab");
  EXPECT_EQ(reply.text, "");
  EXPECT_THAT(reply.tool_calls, testing::ElementsAre(testing::FieldsAre("f", "{}"),
                                                     testing::FieldsAre("g", R"({"x":1})")));
}

TEST(ReplyReader, ReadsBothShapesOfLogprobs) {
  for (const std::string logprobs :
       {R"({"content":[{"token":"?","bytes":[97],"logprob":-2,"top_logprobs":[)"
        R"({"token":"a","logprob":-2},{"token":"b","logprob":-1},{"token":"c","logprob":-9999}]},)"
        R"({"token":"NaN","logprob":NaN}]})",
        R"({"tokens":["a","NaN"],"token_logprobs":[-2,null],)"
        R"("top_logprobs":[{"a":-2,"b":-1,"c":-Infinity},null]})"}) {
    const std::vector<Pick> picks =
        read_pieces({R"({"choices":[{"text":"a","token_ids":[5,6],"logprobs":)" + logprobs + "}]}"})
            .reply.picks;
    ASSERT_EQ(picks.size(), 2);
    EXPECT_THAT(picks[0].token, testing::FieldsAre("a", 5, -2));
    ASSERT_EQ(picks[0].top.size(), 2);
    EXPECT_EQ(picks[0].top[0].text, "b");
    EXPECT_THAT(picks[1].token, testing::FieldsAre("NaN", 6, std::nullopt));
  }
}

TEST(ReplyReader, KeepsTheEndOfThePromptsLogprobs) {
  const std::vector<Pick> picks =
      read_pieces({R"({"choices":[{"text":"x","prompt_logprobs":[null,{"1":{"logprob":-1}},)"
                   R"({"9":{"logprob":-4,"decoded_token":"own"},"2":{"logprob":-0.5}}]}]})"},
                  200, {.route = Route::completions, .prompt_picks_wanted = 1})
          .reply.prompt_picks;
  ASSERT_EQ(picks.size(), 1);
  EXPECT_THAT(picks[0].token, testing::FieldsAre("own", 9, -4));
  EXPECT_EQ(picks[0].top.at(0).id, 2);
}

TEST(ReplyReader, AnEndlessAnswerIsCutOff) {
  const std::string chunk = R"({"choices":[{"text":")" + std::string(4000, 'a') + "\"}]}";
  const Exchange exchange = read_stream(std::vector<std::string>(200, chunk));
  EXPECT_EQ(exchange.outcome.ending, Ending::too_large);
  EXPECT_LT(exchange.deltas.size(), 100);
}

}  // namespace
}  // namespace shakedown
