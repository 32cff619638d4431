#include <CLI/CLI.hpp>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "io/poller.hpp"
#include "io/progress.hpp"
#include "io/signals.hpp"
#include "io/supervisor.hpp"

namespace shakedown {
namespace {

void declare(CLI::App& app, const Subcommand& command) {
  CLI::App* sub = app.add_subcommand(command.name, command.help);
  sub->footer("Examples:\n" + command.examples);
  for (const Flag& flag : command.flags) {
    if (bool* const* on = std::get_if<bool*>(&flag.target)) {
      sub->add_flag(flag.name, **on, flag.help);
      continue;
    }
    std::string* const* one = std::get_if<std::string*>(&flag.target);
    CLI::Option* option =
        one != nullptr
            ? sub->add_option(flag.name, **one, flag.help)
            : sub->add_option(flag.name, *std::get<std::vector<std::string>*>(flag.target),
                              flag.help);
    // Otherwise a repeatable flag would swallow the argument that follows it.
    if (flag.name.starts_with('-')) option->allow_extra_args(false);
    // An unset shell variable must not turn into a default.
    option->check(
        [](const std::string& value) { return value.empty() ? "the value is empty" : ""; });
    option->type_name(flag.value_name)->required(flag.required);
  }
}

int dispatch(std::span<char*> args) {
  const std::vector<Subcommand> commands{
      init_command(),  run_command(),     judge_command(),     export_command(),
      score_command(), bench_command(),   inspect_command(),   size_command(),
      merge_command(), repair_command(),  replay_command(),    schema_command(),
      sim_command(),   storage_command(), completion_command()};
  if (args.size() > 1 && std::string_view(args[1]) == "__complete")
    return complete(commands, {args.begin() + 2, args.end()});
  for (const Subcommand& command : commands) {
    if (command.run_with_words && args.size() > 1 && command.name == args[1])
      return command.run_with_words({args.begin() + 2, args.end()});
  }
  CLI::App app("Pilots a model on candidate platforms against a trusted reference.", "shakedown");
  app.set_version_flag("--version", "shakedown " + program_version());
  app.require_subcommand(0, 1);
  for (const Subcommand& command : commands) declare(app, command);
  try {
    app.parse(static_cast<int>(args.size()), args.data());
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(
        "", error.what(),
        "See `shakedown " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`.");
  }
  for (const Subcommand& command : commands) {
    if (command.run && app.got_subcommand(command.name)) return command.run();
  }
  std::cerr << app.help();
  return exit_code::usage;
}

int guarded(std::span<char*> args) {
  try {
    if (args.size() == 3 && std::string_view(args[1]) == supervise_command)
      return supervise(args[2]);
    catch_signals();
    raise_file_limit();
    return dispatch(args);
  } catch (const UsageError& error) {
    say(std::string("error: ") + error.what());
    for (const std::string& line : split(error.fix, '\n')) say("  " + line);
    return exit_code::usage;
  } catch (const DiskFull& error) {
    say(std::string("error: ") + error.what());
    return exit_code::internal;
  } catch (const Interrupted&) {
    say("Interrupted.");
    return exit_code::interrupted;
  } catch (const std::bad_alloc&) {
    say("error: out of memory. Use a part of the input, or a machine with more.");
    return exit_code::internal;
  } catch (const std::exception& error) {
    say(std::string("shakedown itself failed: ") + error.what());
    return exit_code::internal;
  }
}

}  // namespace
}  // namespace shakedown

int main(int count, char** args) {
  return shakedown::guarded({args, static_cast<std::size_t>(count)});
}
