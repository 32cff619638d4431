// What the client saw of itself during one stretch of load.
#pragma once

namespace shakedown {

struct ClientHealth {
  double cpu = 0;     // The share of one core that its loop took.
  int peak_open = 0;  // Requests on the wire at once.
};

}  // namespace shakedown
