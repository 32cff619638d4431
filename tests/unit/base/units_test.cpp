#include "base/units.hpp"

#include <gtest/gtest.h>
