// Decides which load step comes next. It reads only the steps so far, so a resumed run goes on
// where the first one stopped.
#pragma once

#include <optional>
#include <vector>

#include "evidence/evidence.hpp"

namespace shakedown {

// Each try is another chance of a lucky pass.
constexpr int most_confirmations = 3;

// Send `fewest` requests, and more up to `most` until `usual_seconds` have passed. After
// `longest_seconds`, send no more in any case.
struct StepOrder {
  int streams = 1;
  bool confirms = false;
  int fewest = 0;
  int most = 0;
  double usual_seconds = 0;
  double longest_seconds = 0;
};

// Every step that a ladder may climb, in order, with no time limit yet.
std::vector<StepOrder> planned_steps(const Plan& plan, bool shared);

// The requests that a confirmation aims for; 0 if the plan sets no limit to confirm.
int confirming_requests(const Plan& plan);

// The requests to send for so many samples: the opening burst gives none, and a reply of one
// token has no time per token.
int padded_sample(int samples, int streams);

// The seconds allowed for the climb, where one request alone takes `request_seconds`. The
// confirmations together get twice as much.
double climb_budget(const Plan& plan, double request_seconds);

std::optional<StepOrder> next_step(const Plan& plan, bool shared,
                                   const std::vector<LoadStep>& steps);

}  // namespace shakedown
