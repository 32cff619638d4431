#pragma once

#include "plan/field.hpp"
#include "plan/plan.hpp"

namespace shakedown {

std::vector<Field::Key> deployment_keys(Deployment& deployment);
void check_deployment(const Field& field, const Platform& platform);

// `plan` supplies the folder.
Platform read_platform(const Field& field, const std::string& default_model, const Plan& plan);

}  // namespace shakedown
