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

// Reads big-endian fields in order. Past the end it gives zeros and notes that it overran, so a
// parser checks once, after a run of reads.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t count) {
    overran_ |= count > rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return overran_ ? std::string_view() : taken;
  }
  // An unsigned integer of `count` bytes.
  uint64_t Number(size_t count) {
    uint64_t value = 0;
    for (const char byte : Bytes(count)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  std::string_view rest() const { return rest_; }
  bool overran() const { return overran_; }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

}  // namespace lintel::image
