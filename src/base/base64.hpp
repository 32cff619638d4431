#pragma once

#include <string>
#include <string_view>

namespace shakedown {

std::string base64(std::string_view bytes);

}  // namespace shakedown
