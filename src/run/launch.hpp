// Brings platforms up, and tells whether they are.
#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "run/journal.hpp"
#include "run/server.hpp"

namespace shakedown {

// A platform can't be used. That is a finding about it, not an error of the run.
struct Down : std::runtime_error {
  explicit Down(Outage what) : std::runtime_error(what.cause), outage(std::move(what)) {}

  Outage outage;
};

// Launches the platform if the plan says how, waits until it generates, and learns its profile
// unless `known` gives it. Throws UsageError for a wrong address, key or model, and Down.
std::unique_ptr<Server> bring_up(const Plan& plan, const Platform& platform,
                                 const std::filesystem::path& folder,
                                 const std::optional<Profile>& known);

// Refuses a platform that could never be brought up, without contacting it.
void check_settings(const Plan& plan, const Platform& platform);
// Throws UsageError if a server already answers where the platform is to be launched.
void check_address_is_free(const Plan& plan, const Platform& platform);

// Whether it generates, now or within a few seconds. A health route would prove nothing.
bool generates(const Server& server);

// The cause, with how a launched server ended and the end of its log.
Outage outage_of(const Server& server, std::string cause);

// For a server that has stopped generating: launches it again, or gives one that is not ours a
// little time to come back. Throws Down.
void revive(Journal& journal, Server& server);

}  // namespace shakedown
