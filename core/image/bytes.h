#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lintel::image {

// Like substr, but empty where `at` lies past the end.
inline std::string_view Slice(std::string_view bytes, size_t at,
                              size_t count = std::string_view::npos) {
  return at <= bytes.size() ? bytes.substr(at, count) : std::string_view();
}

// Unsigned integers of up to 4 bytes. Bytes past the end are left out, so any offset is safe.
inline uint32_t BigEndian(std::string_view bytes, size_t at, size_t count) {
  uint32_t value = 0;
  for (const char byte : Slice(bytes, at, count)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

inline uint32_t LittleEndian(std::string_view bytes, size_t at, size_t count) {
  uint32_t value = 0;
  for (size_t i = 0; i < count; ++i) value |= BigEndian(bytes, at + i, 1) << (8 * i);
  return value;
}

inline const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

}  // namespace lintel::image
