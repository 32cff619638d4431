// What one rank of `shakedown bench` sent. Its exchanges are those of the record's unit of work.
#pragma once

#include "evidence/client_health.hpp"
#include "plan/shape.hpp"

namespace shakedown {

struct BenchRun {
  Shape shape;
  ClientHealth client;
};

}  // namespace shakedown
