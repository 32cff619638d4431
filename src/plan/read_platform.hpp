#pragma once

#include "plan/field.hpp"
#include "plan/plan.hpp"

namespace shakedown {

// Up to 64 letters, digits and characters of `also`.
bool is_name(std::string_view text, std::string_view also);
void read_env(const Field& field, std::map<std::string, std::string>& env);

std::vector<Field::Key> deployment_keys(Deployment& deployment);
void check_deployment(const Field& field, const Platform& platform);

// `plan` supplies the folder.
Platform read_platform(const Field& field, const std::string& default_model, const Plan& plan);

}  // namespace shakedown
