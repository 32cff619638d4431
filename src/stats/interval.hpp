#pragma once

namespace shakedown {

struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

}  // namespace shakedown
