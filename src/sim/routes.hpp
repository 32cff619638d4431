#pragma once

#include <memory>
#include <optional>

#include "sim/engine.hpp"

namespace shakedown::sim {

// Finishes the response at once, or hands it to the engine and returns its ticket.
std::optional<Ticket> route(const HttpRequest& request, const std::shared_ptr<Response>& response,
                            const Settings& settings, Engine& engine, Instant at);

}  // namespace shakedown::sim
