// The members of everything that is stored. Only files in store/ include this.
#pragma once

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include "store/fields_agent.hpp"
#include "store/fields_answers.hpp"
#include "store/fields_background.hpp"
#include "store/fields_bench.hpp"
#include "store/fields_client.hpp"
#include "store/fields_course.hpp"
#include "store/fields_economics.hpp"
#include "store/fields_fabric.hpp"
#include "store/fields_load.hpp"
#include "store/fields_monitoring.hpp"
#include "store/fields_operations.hpp"
#include "store/fields_operators.hpp"
#include "store/fields_plan.hpp"
#include "store/fields_storage.hpp"
#include "store/fields_toggles.hpp"
#include "store/fields_training.hpp"
#include "store/fields_workload.hpp"

namespace shakedown {

template <class Struct, class Visit>
void for_each_member(Visit visit) {
  boost::mp11::mp_for_each<boost::describe::describe_members<Struct, boost::describe::mod_public>>(
      visit);
}

}  // namespace shakedown
