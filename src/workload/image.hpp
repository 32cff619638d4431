#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace shakedown {

// A square PNG of one color.
std::string solid_png(std::array<std::uint8_t, 3> color, std::uint32_t side);

}  // namespace shakedown
