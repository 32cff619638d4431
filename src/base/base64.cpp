#include "base/base64.hpp"

#include <openssl/evp.h>

namespace shakedown {

std::string base64(std::string_view bytes) {
  std::string encoded((4 * ((bytes.size() + 2) / 3)) + 1, '\0');
  encoded.resize(static_cast<std::size_t>(EVP_EncodeBlock(
      reinterpret_cast<unsigned char*>(encoded.data()),
      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()))));
  return encoded;
}

}  // namespace shakedown
