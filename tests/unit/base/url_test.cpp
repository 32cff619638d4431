#include "base/url.hpp"

#include <gmock/gmock.h>

#include "refusal.hpp"

namespace shakedown {
namespace {

TEST(Url, EverySpellingOfAServerIsTheSame) {
  const Url wanted{.host = "gpu-1", .port = 8000, .version = "/v1"};
  for (const char* typed : {"gpu-1:8000", " HTTP://GPU-1:8000/ ", "http://gpu-1:8000/v1/",
                            "http://gpu-1:8000/v1/chat/completions", "gpu-1:8000/v1/models"}) {
    EXPECT_EQ(parse_url(typed, ""), wanted) << typed;
  }
}

TEST(Url, KeepsAGatewaysPathVersionAndQuery) {
  const Url url = parse_url("https://[::1]/team/vision/v3?region=eu", "");
  EXPECT_EQ(url, (Url{true, "::1", 443, "/team/vision", "/v3", "?region=eu"}));
  EXPECT_EQ(authority(url), "[::1]");
  EXPECT_EQ(parse_url("host/vllm", "").root, "/vllm");
  EXPECT_EQ(authority(parse_url("host:443", "")), "host:443");
}

TEST(Url, RefusesWhatIsNoHttpAddress) {
  for (const char* typed :
       {"", "ftp://host", "http://", "host:0", "host:70000", "a b", "h/\r\nX"}) {
    EXPECT_THAT(refusal_of([&] { parse_url(typed, "--candidate"); }),
                testing::StartsWith("--candidate: "))
        << typed;
  }
}

TEST(Url, RefusesAPasswordWithoutRepeatingIt) {
  for (const char* typed : {"http://me:hunter2@host", "me:hunter2 @host"}) {
    const std::string message = refusal_of([&] { parse_url(typed, ""); });
    EXPECT_THAT(message, testing::HasSubstr("password"));
    EXPECT_THAT(message, testing::Not(testing::HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace shakedown
