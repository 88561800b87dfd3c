#include "core/store/crypto.h"

#include <sodium.h>

#include <algorithm>

#include "core/base/error.h"

namespace lintel {
namespace {

constexpr size_t kNonceSize = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
static_assert(kSealOverhead == kNonceSize + crypto_aead_xchacha20poly1305_ietf_ABYTES);

// Before main, so that every thread finds the library ready and its fast code chosen.
const bool sodium_ready = sodium_init() >= 0;

}  // namespace

std::string RandomBytes(size_t size) {
  LINTEL_CHECK(sodium_ready);
  std::string bytes(size, '\0');
  randombytes_buf(bytes.data(), size);
  return bytes;
}

Key RandomKey() { return *ToKey(RandomBytes(sizeof(Key))); }

std::optional<Key> ToKey(std::string_view bytes) {
  Key key;
  if (bytes.size() != key.size()) return std::nullopt;
  std::ranges::copy(bytes, key.begin());
  return key;
}

std::string Seal(const Key& key, std::string_view context, std::string_view plain) {
  std::string sealed = RandomBytes(kNonceSize);
  sealed.resize(plain.size() + kSealOverhead);
  crypto_aead_xchacha20poly1305_ietf_encrypt(Writable(sealed) + kNonceSize, nullptr,
                                             Unsigned(plain), plain.size(), Unsigned(context),
                                             context.size(), nullptr, Unsigned(sealed), key.data());
  return sealed;
}

std::optional<std::string> Unseal(const Key& key, std::string_view context,
                                  std::string_view sealed) {
  if (sealed.size() < kSealOverhead) return std::nullopt;
  std::string plain(sealed.size() - kSealOverhead, '\0');
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(
          Writable(plain), nullptr, nullptr, Unsigned(sealed) + kNonceSize,
          sealed.size() - kNonceSize, Unsigned(context), context.size(), Unsigned(sealed),
          key.data()) != 0) {
    return std::nullopt;
  }
  return plain;
}

Key KeyedHash(const Key& key, std::initializer_list<std::string_view> parts) {
  Key hash;
  crypto_generichash_state state;
  crypto_generichash_init(&state, key.data(), key.size(), hash.size());
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    crypto_generichash_update(&state, reinterpret_cast<const unsigned char*>(&size), sizeof size);
    crypto_generichash_update(&state, Unsigned(part), part.size());
  }
  crypto_generichash_final(&state, hash.data(), hash.size());
  return hash;
}

Key Sha256(std::string_view bytes) {
  Key hash;
  crypto_hash_sha256(hash.data(), Unsigned(bytes), bytes.size());
  return hash;
}

bool EqualInConstantTime(const Key& a, const Key& b) {
  return crypto_verify_32(a.data(), b.data()) == 0;
}

std::string ToHex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, Unsigned(bytes), bytes.size());
  return hex;
}

std::optional<std::string> FromHex(std::string_view hex) {
  std::string bytes(hex.size() / 2, '\0');
  if (!hex.empty() && sodium_hex2bin(Writable(bytes), bytes.size(), hex.data(), hex.size(), nullptr,
                                     nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace lintel
