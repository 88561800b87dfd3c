#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lintel {

// The encoding of backups' rows, receipts and format 1's records: little-endian 64-bit numbers, and
// byte strings after a 32-bit length.
static_assert(std::endian::native == std::endian::little);

class ByteWriter {
 public:
  void Int(int64_t value) { Append(&value, sizeof value); }
  void Real(double value) { Int(std::bit_cast<int64_t>(value)); }
  void Count(size_t count) {
    const auto narrow = static_cast<uint32_t>(count);
    Append(&narrow, sizeof narrow);
  }
  void Bytes(std::string_view bytes) {
    Count(bytes.size());
    out_ += bytes;
  }

  size_t size() const { return out_.size(); }
  std::string Take() { return std::exchange(out_, {}); }

 private:
  void Append(const void* data, size_t size) { out_.append(static_cast<const char*>(data), size); }

  std::string out_;
};

// Safe on any bytes. After the first fault every read returns zero or empty and ok() is false, so
// callers check once, at the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  int64_t Int() { return Fixed<int64_t>(); }
  double Real() { return std::bit_cast<double>(Int()); }
  // An integer or enum that must lie from `low` to `high`.
  template <typename T>
  T InRange(T low, T high) {
    const int64_t value = Int();
    Require(value >= static_cast<int64_t>(low) && value <= static_cast<int64_t>(high));
    return ok_ ? static_cast<T>(value) : low;
  }
  // The number of items that follow, each of at least four bytes.
  size_t Count() {
    const size_t count = Fixed<uint32_t>();
    Require(count <= rest_.size() / 4);
    return ok_ ? count : 0;
  }
  std::string_view Bytes() { return Take(Fixed<uint32_t>()); }
  std::vector<float> Floats() {
    const std::string_view bytes = Bytes();
    Require(!bytes.empty() && bytes.size() % sizeof(float) == 0);
    if (!ok_) return {};
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  void Require(bool condition) { ok_ = ok_ && condition; }
  bool ok() const { return ok_; }
  bool AtEnd() const { return rest_.empty(); }

 private:
  std::string_view Take(size_t size) {
    Require(size <= rest_.size());
    if (!ok_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T Fixed() {
    T value = 0;
    const std::string_view bytes = Take(sizeof value);
    if (ok_) std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace lintel
