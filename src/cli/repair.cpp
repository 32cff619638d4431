#include "cli/command.hpp"

namespace shakedown {

Subcommand repair_command() {
  return {"repair", "Not in this version", "", {}, [] { return exit_code::usage; }};
}

}  // namespace shakedown
