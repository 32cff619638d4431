#pragma once

#include "io/endpoint.hpp"
#include "plan/bench.hpp"

namespace shakedown {

// With the keys, which `redacted` knows from here on.
Platform bench_platform(const BenchSettings& settings);

// Throws UsageError.
Endpoint bench_endpoint(const BenchServer& server, const Platform& platform);

}  // namespace shakedown
