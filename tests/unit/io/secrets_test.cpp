#include "io/secrets.hpp"

#include <gmock/gmock.h>
#include <cstdlib>

#include "refusal.hpp"

namespace shakedown {
namespace {

TEST(Secrets, KeysComeFromTheEnvironmentAndAreThenMasked) {
  setenv("SECRETS_TEST_KEY", "sk-first/key\n", 1);
  setenv("SECRETS_TEST_TENANT", "tenant-4711", 1);
  const auto headers = headers_of(
      {.api_key_env = "SECRETS_TEST_KEY", .headers = {{"X-Id", "id ${SECRETS_TEST_TENANT}"}}});
  EXPECT_EQ(headers.at("Authorization"), "Bearer sk-first/key");
  EXPECT_EQ(headers.at("X-Id"), "id tenant-4711");
  EXPECT_EQ(redacted(R"(sk-first/key sk-first\/key tenant-4711)"),
            "[redacted] [redacted] [redacted]");
}

TEST(Secrets, AnotherPlatformGetsNoKey) {
  setenv("SHAKEDOWN_SECRETS_A_API_KEY", "sk-only-for-a", 1);
  EXPECT_EQ(headers_of({.name = "secrets-a"}).at("Authorization"), "Bearer sk-only-for-a");
  EXPECT_TRUE(headers_of({.name = "secrets-b"}).empty());
}

TEST(Secrets, AnUnusableVariableIsRefused) {
  const auto refusal = [](const char* name) {
    return refusal_of([&] { headers_of({.api_key_env = name}); });
  };
  setenv("SECRETS_TEST_LINES", "one\r\ntwo", 1);
  EXPECT_THAT(refusal("SECRETS_TEST_LINES"), testing::HasSubstr("line break"));
  EXPECT_THAT(refusal("SECRETS_TEST_UNSET"), testing::HasSubstr("SECRETS_TEST_UNSET is not set"));
  EXPECT_THAT(refusal("hf_pastedKey"), testing::HasSubstr("that it names is not set"));
}

TEST(Secrets, AKeySpelledOutInALaunchLineIsNotStored) {
  for (const auto& [typed, stored] : std::vector<std::pair<std::string, std::string>>{
           {"serve --api-key spelled-1 --port 1", "serve --api-key [redacted] --port 1"},
           {"serve --api-key='spelled;2'", "serve --api-key='[redacted]'"},
           {"A_KEY=spelled-3 serve", "A_KEY=[redacted] serve"},
           {"export HF_TOKEN=spelled-4; serve", "export HF_TOKEN=[redacted]; serve"},
           {"docker run -e HF_TOKEN=spelled-5 image", "docker run -e HF_TOKEN=[redacted] image"},
           {R"(serve --api-key "$MY_KEY" --max-tokens 1000000 --no-auth --verbose)", ""}}) {
    const Plan plan = without_secrets({.platforms = {{.launch = typed}}});
    EXPECT_EQ(plan.platforms[0].launch, stored.empty() ? typed : stored);
  }
}

TEST(Secrets, NorIsOneInAUrlHeaderOrVariable) {
  const Platform stored =
      without_secrets({.platforms = {{.url = "http://h/v1?key=spelled-6&a=b",
                                      .headers = {{"X-Api-Key", "abc"}, {"Cookie", "${C}"}},
                                      .env = {{"HF_TOKEN", "spelled-7"}, {"THREADS", "4"}}}}})
          .platforms[0];
  EXPECT_EQ(stored.url, "http://h/v1?key=[redacted]&a=b");
  EXPECT_EQ(stored.headers.at("X-Api-Key"), "[redacted]");
  EXPECT_EQ(stored.headers.at("Cookie"), "${C}");
  EXPECT_EQ(stored.env.at("THREADS"), "4");
  EXPECT_EQ(redacted("abc spelled-7"), "abc [redacted]");
}

}  // namespace
}  // namespace shakedown
