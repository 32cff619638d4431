// What the load is made of, beside or instead of a file's rows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace shakedown {

// Drawn uniformly, both ends included.
struct Length {
  int low = 0;
  int high = 0;
  double deviation = 0;  // Above 0, the draw is normal about the middle, and held to the ends.
};

struct Images {
  int count = 0;
  int width = 512;
  int height = 512;
};

struct Synthetic {
  // What the server's `prompt_tokens` should show for a first turn: the template, the shared
  // prefix and the tool's definition are part of it. Images come on top.
  Length input_tokens{1024, 1024};
  Length output_tokens;  // 0 for the workload's `max_tokens`.
  int prefix_tokens = 0;
  int prefixes = 1;  // How many distinct ones.
  bool forces_length = true;
  Images images;  // In the first turn.
  Length turns{1, 1};
  Length turn_tokens{64, 64};  // What the user says in each later turn.
  Length tool_result_tokens;   // Above 0, each later turn is a tool's result instead.
  Duration pause{};
};

// With neither a file nor synthetic settings, it draws on those of the workload.
struct TenantSettings {
  std::string name;
  std::optional<double> weight;  // Of sessions. Default: 1.
  std::string file;
  std::optional<Synthetic> synthetic;
  // As typed: a value may name an environment variable as ${NAME}.
  std::map<std::string, std::string> headers;
};

struct TrafficSettings {
  // Carries a conversation's id, for a router. Empty for none.
  std::string session_header = "X-Session-ID";
  std::optional<Synthetic> synthetic;
  std::vector<TenantSettings> tenants;
  bool fresh_prefixes = true;         // False sends the same bytes in every lap, step and run.
  std::optional<bool> forces_length;  // Default: for traces and synthetic prompts.
  // Whether a row with a history is replayed turn by turn. Default: as its format has it.
  std::optional<bool> conversations;
  std::optional<Duration> pause;      // Between the turns of a file that gives none.
  std::optional<int> block_tokens;    // The length that a trace's hash id stands for.
  std::optional<double> time_unit_s;  // Of a trace's times, where they are numbers.
};

}  // namespace shakedown
