// The platforms of a run. Two may share the same devices, so at most one launched server is up.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "run/journal.hpp"
#include "run/server.hpp"

namespace shakedown {

class Fleet {
 public:
  // Checks every platform, and contacts those that are running already, before any load is sent
  // and before anything is written. `plan` is the user's own, with any secrets that it spells out.
  Fleet(Plan plan, std::vector<std::string> names, bool chat_only);

  // Records what the first contact showed.
  void enter(Journal& journal);

  // Stops or restores what is up, while the journal is still there to record that.
  void leave() { launched_.reset(); }

  // Brings the platform up and does `work` on it. If it is down or goes down, that is recorded,
  // and later visits do nothing. With `alone`, no other launched server runs meanwhile.
  void visit(const std::string& name, Stage stage, const std::function<void(Server&)>& work,
             bool alone = false);

  // From now on the platform is launched with that combination.
  void set_toggles(const std::string& name, const Combination& combination);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool is_down(const std::string& name) const { return outages_.contains(name); }
  // Whether going back and forth between the platforms would be mostly waiting for launches.
  [[nodiscard]] bool launches_slowly() const;

 private:
  void contact(const std::string& name);
  void record_profile(const Server& server);
  void record_outage(const std::string& name, Outage outage);
  Server& server_for(const std::string& name);

  Plan plan_;
  std::vector<std::string> names_;
  Journal* journal_ = nullptr;
  std::map<std::string, std::unique_ptr<Server>> running_;  // Not ours.
  std::unique_ptr<Server> launched_;
  std::map<std::string, Profile> profiles_;
  std::map<std::string, Outage> outages_;
  std::map<std::string, Duration> launch_times_;
};

}  // namespace shakedown
