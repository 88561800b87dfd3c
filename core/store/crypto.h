#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// The few primitives that Lintel uses, all from libsodium.
namespace lintel {

using Key = std::array<unsigned char, 32>;

inline std::string_view AsBytes(const Key& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size()};
}
inline const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
inline unsigned char* Writable(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string RandomBytes(size_t size);
Key RandomKey();
// Nothing unless there are exactly 32 bytes.
std::optional<Key> ToKey(std::string_view bytes);

// XChaCha20-Poly1305 with a random nonce. `context` is the associated data: Unseal needs the same,
// so sealed bytes cannot be moved to another record.
inline constexpr size_t kSealOverhead = 24 + 16;
std::string Seal(const Key& key, std::string_view context, std::string_view plain);
std::optional<std::string> Unseal(const Key& key, std::string_view context,
                                  std::string_view sealed);

// Keyed BLAKE2b-256 of a list of parts.
Key KeyedHash(const Key& key, std::initializer_list<std::string_view> parts);
Key Sha256(std::string_view bytes);
bool EqualInConstantTime(const Key& a, const Key& b);

std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view hex);

}  // namespace lintel
