#include "run/fleet.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "io/progress.hpp"
#include "run/launch.hpp"
#include "run/monitor.hpp"
#include "run/provenance.hpp"
#include "run/work.hpp"

namespace shakedown {
namespace {

// For a server that has stopped generating.
std::string lie_of(const Server& server) {
  const std::string& path = server.platform.deployment.health;
  const Endpoint endpoint = health_endpoint(server, 2s);
  if (path.empty() || Client(endpoint).ask(health_request()).outcome.status != 200) return "";
  return fmt::format("; its health check is lying: {} still says 200", path);
}

}  // namespace

Fleet::Fleet(Plan plan, std::vector<std::string> names, bool chat_only)
    : plan_(std::move(plan)), names_(std::move(names)) {
  if (chat_only) plan_.workload.api = Api::chat;
  for (const std::string& name : names_) {
    const std::vector<Lacking> lacks = check_settings(plan_, *find_platform(plan_, name));
    if (!lacks.empty()) throw Lacking(lacks.front());
  }
  for (const std::string& name : names_) contact(name);
  // All must be asked in the same way, so one that has no chat API decides for the others.
  for (const auto& [name, server] : running_) {
    if (plan_.workload.api != Api::completions) plan_.workload.api = server->profile.api;
  }
  for (const std::string& name : names_) {
    if (running_.contains(name) && running_[name]->profile.api != plan_.workload.api) contact(name);
  }
}

void Fleet::contact(const std::string& name) {
  const Platform& platform = *find_platform(plan_, name);
  if (is_started(platform)) {
    check_remote_host(plan_, platform);
    return check_address_is_free(plan_, platform);
  }
  running_.erase(name);
  try {
    running_.emplace(name, bring_up(plan_, platform, nullptr, std::nullopt));
  } catch (const Down& down) {
    outages_[name] = down.outage;
  }
}

void Fleet::enter(Journal& journal) {
  journal_ = &journal;
  for (const auto& [name, outage] : std::exchange(outages_, {})) record_outage(name, outage);
  for (const auto& [name, server] : running_) record_profile(*server);
  for (const std::string& name : names_) {
    const auto& outage = journal.evidence.of(name).outage;
    if (outage && outage->died) outages_[name] = *outage;
  }
}

void Fleet::record_profile(const Server& server) {
  const Platform& platform = server.platform;
  const Profile& profile = server.profile;
  // Old evidence and new must be about the same thing.
  const auto& before = journal_->evidence.of(platform.name).profile;
  if (before && (before->model != profile.model || before->version != profile.version ||
                 before->api != profile.api)) {
    throw UsageError(
        platform.where,
        fmt::format("{} served {} {} earlier in this run, and serves {} {} now", platform.name,
                    before->model, before->version, profile.model, profile.version),
        "Put that server back, or start a new run.");
  }
  journal_->note(platform, "profile", profile);
  record_provenance(*journal_, plan_, platform, server.port);
  profiles_[platform.name] = profile;
  plan_.workload.api = profile.api;
}

void Fleet::record_outage(const std::string& name, Outage outage) {
  say(fmt::format("{}: down: {}", name, outage.cause));
  journal_->note(*find_platform(plan_, name), "outage", outage);
  // What changed matters most where the change keeps the server from starting.
  if (!profiles_.contains(name))
    record_provenance(*journal_, plan_, *find_platform(plan_, name), "");
  outages_[name] = std::move(outage);
}

Server& Fleet::server_for(const std::string& name) {
  if (running_.contains(name)) return *running_[name];
  if (launched_ && launched_->platform.name == name) return *launched_;
  launched_.reset();
  const auto known = profiles_.contains(name) ? std::optional(profiles_[name]) : std::nullopt;
  launched_ = bring_up(plan_, *find_platform(plan_, name), journal_, known);
  launch_times_[name] = launched_->launch_time;
  if (!known) record_profile(*launched_);
  return *launched_;
}

void Fleet::visit(const std::string& name, Stage stage, const std::function<void(Server&)>& work,
                  bool alone) {
  if (is_down(name) || std::ranges::count(names_, name) == 0) return;
  if (alone && running_.contains(name)) launched_.reset();
  bool was_up = false;
  try {
    Server& server = server_for(name);
    was_up = true;
    const Monitor monitor(*journal_, server);
    work(server);
  } catch (Down& down) {
    down.outage.died = was_up && role_of(plan_, *find_platform(plan_, name)) == Role::candidate;
    down.outage.stage = stage;
    if (was_up && selected(plan_, Stage::operations)) down.outage.cause += lie_of(server_for(name));
    record_outage(name, down.outage);
    if (!running_.contains(name)) launched_.reset();
  }
}

void Fleet::set_toggles(const std::string& name, const Combination& combination) {
  Platform& platform = *std::ranges::find(plan_.platforms, name, &Platform::name);
  platform = with_toggles(platform, combination);
}

bool Fleet::launches_slowly() const {
  const auto launches = [&](const std::string& name) {
    return is_started(*find_platform(plan_, name));
  };
  return std::ranges::count_if(names_, launches) > 1 &&
         std::ranges::any_of(launch_times_, [](const auto& entry) { return entry.second > 45s; });
}

}  // namespace shakedown
