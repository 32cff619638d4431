#pragma once

#include "plan/field.hpp"
#include "plan/plan.hpp"

namespace shakedown {

// A key that is checked by `validate`, and then only listed in the plan's unused keys.
Field::Key unused_key(Plan& plan, std::string name, std::function<void(const Field&)> validate);

// Up to 64 letters, digits and characters of `also`.
bool is_name(std::string_view text, std::string_view also);
void read_env(const Field& field, std::map<std::string, std::string>& env);

std::vector<Field::Key> deployment_keys(Deployment& deployment);
void check_deployment(const Field& field, const Platform& platform);

// `plan` supplies the folder and takes the unused keys.
Platform read_platform(const Field& field, const std::string& default_model, Plan& plan);

}  // namespace shakedown
