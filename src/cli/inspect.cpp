#include "cli/command.hpp"

namespace shakedown {

Subcommand inspect_command() {
  return {"inspect", "Not in this version", "", {}, [] { return exit_code::usage; }};
}

}  // namespace shakedown
