#include <fmt/format.h>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "io/descriptor.hpp"
#include "io/progress.hpp"
#include "sim/server.hpp"

namespace shakedown {
namespace {

struct SimFlags {
  sim::Settings settings;
  std::string port;
  std::string dialect = "vllm";
  std::string slots = "64";
  std::string ttft = "0";
  std::string tpot = "0";
  std::string context = "8192";
  std::string seed = "1";
  std::string api_key_env;
  std::vector<std::string> faults;
};

int sim_count(const char* flag, const std::string& text, int least, int most) {
  const auto count = parse_count(text);
  if (count && *count >= least && *count <= most) return *count;
  throw UsageError(flag, fmt::format("\"{}\" is not a possible value", printable(text)),
                   fmt::format("Give a whole number from {} to {}.", least, most));
}

Duration sim_wait(const char* flag, const std::string& text) {
  const auto wait = text == "0" ? Duration{} : parse_duration(text);
  if (wait && *wait >= 0s && *wait <= 1h) return *wait;
  throw UsageError(flag, fmt::format("\"{}\" is not a duration up to an hour", printable(text)),
                   "Write it like 20ms, or 0 for no waiting.");
}

std::string sim_key(const std::string& variable) {
  if (variable.empty()) return "";
  const char* key = std::getenv(variable.c_str());
  if (key != nullptr && *key != '\0') return key;
  // The name is not repeated, since it may well be the key itself.
  throw UsageError("--api-key-env", "that variable is not set",
                   "Export the key, and give only the variable's name.");
}

sim::Settings sim_settings(const SimFlags& flags) {
  sim::Settings settings = flags.settings;
  const auto dialect = from_name<sim::Dialect>(flags.dialect);
  if (!dialect) {
    throw UsageError("--dialect", fmt::format("\"{}\" is not a dialect", printable(flags.dialect)),
                     fmt::format("The dialects are: {}.", join(all_names<sim::Dialect>())));
  }
  settings.dialect = *dialect;
  settings.port = sim_count("--port", flags.port, 0, 65535);
  settings.slots = sim_count("--slots", flags.slots, 1, 1000000);
  settings.context = sim_count("--context", flags.context, 16, 1 << 20);
  settings.seed = static_cast<std::uint64_t>(sim_count("--seed", flags.seed, 0, 1000000000));
  settings.ttft = sim_wait("--ttft", flags.ttft);
  settings.tpot = sim_wait("--tpot", flags.tpot);
  settings.api_key = sim_key(flags.api_key_env);
  for (const std::string& fault : flags.faults) settings.faults.push_back(sim::parse_fault(fault));
  return settings;
}

int run_sim(const SimFlags& flags) {
  const sim::Exit exit = sim::serve(sim_settings(flags), [](const std::string& url) {
    fmt::print("listening on {}\n", url);
    checked(std::fflush(stdout), "fflush");
  });
  if (exit == sim::Exit::signaled) return exit_code::success;
  say("The crash fault was triggered.");
  return EXIT_FAILURE;
}

}  // namespace

Subcommand sim_command() {
  const auto flags = std::make_shared<SimFlags>();
  return {
      .name = "sim",
      .help = "Serve a toy model with known timing and switchable faults",
      .examples =
          "  shakedown sim --port 8000 --ttft 50ms --tpot 10ms\n"
          "  shakedown sim --port 8001 --dialect llama --fault noise=1@streams=3",
      .flags = {{"--port", "PORT", "The port to listen on; 0 picks one", &flags->port, true},
                {"--host", "HOST", "The address to listen on (127.0.0.1)", &flags->settings.host},
                {"--model", "NAME", "The model's name (sim)", &flags->settings.model},
                {"--dialect", "NAME", "vllm (the default), llama, ollama or text", &flags->dialect},
                {"--slots", "N", "Requests served at once; the rest queue (64)", &flags->slots},
                {"--ttft", "TIME", "From getting a slot to the first token (0)", &flags->ttft},
                {"--tpot", "TIME", "From one token to the next (0)", &flags->tpot},
                {"--context", "N", "Tokens in a prompt and its answer (8192)", &flags->context},
                {"--seed", "N", "Seeds noise and faults, not the model (1)", &flags->seed},
                {"--api-key-env", "NAME", "Demand the key in this variable", &flags->api_key_env},
                {"--reasoning", "", "Think before answering", &flags->settings.reasoning},
                {"--fault", "FAULT", "EFFECT[=VALUE][@TRIGGER[=N]]...; see docs/simulator.md",
                 &flags->faults}},
      .run = [flags] { return run_sim(*flags); }};
}

}  // namespace shakedown
