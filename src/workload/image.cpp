#include "workload/image.hpp"

#include <zlib.h>
#include <stdexcept>

namespace shakedown {
namespace {

std::string big_endian(std::uint64_t value) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size()) + body + big_endian(sum);
}

}  // namespace

std::string solid_png(std::array<std::uint8_t, 3> color, std::uint32_t side) {
  std::basic_string<Bytef> pixels;
  for (std::uint32_t row = 0; row < side; ++row) {
    pixels.push_back(0);  // No filter.
    for (std::uint32_t column = 0; column < side; ++column)
      pixels.append(color.begin(), color.end());
  }
  uLongf size = compressBound(pixels.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, pixels.data(), pixels.size()) !=
      Z_OK) {
    throw std::runtime_error("zlib could not compress an image");
  }
  packed.resize(size);
  const std::string eight_bit_rgb("\x08\x02\x00\x00\x00", 5);
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(side) + big_endian(side) + eight_bit_rgb) +
         png_chunk("IDAT", packed) + png_chunk("IEND", "");
}

}  // namespace shakedown
