#include "cli/command.hpp"

namespace shakedown {

Subcommand bench_command() {
  return {"bench", "Not in this version", "", {}, [] { return exit_code::usage; }};
}

}  // namespace shakedown
