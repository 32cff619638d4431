#pragma once

#include "plan/field.hpp"
#include "plan/plan.hpp"

namespace shakedown {

// A key that is checked by `validate`, and then only listed in the plan's unused keys.
Field::Key unused_key(Plan& plan, std::string name, std::function<void(const Field&)> validate);

// `plan` supplies the folder and takes the unused keys.
Platform read_platform(const Field& field, const std::string& default_model, Plan& plan);

}  // namespace shakedown
