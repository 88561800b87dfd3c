#include "core/engine/records.h"

namespace lintel {
namespace {

// Whatever decodes must be exactly what Encode writes.
template <typename Record>
void CheckCanonical(const absl::StatusOr<Record>& record, std::string_view bytes) {
  if (record.ok()) LINTEL_CHECK(Encode(*record) == bytes);
}

}  // namespace
}  // namespace lintel

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  lintel::CheckCanonical(lintel::DecodeGallery(bytes), bytes);
  lintel::CheckCanonical(lintel::DecodePerson(bytes), bytes);
  lintel::CheckCanonical(lintel::DecodeGeneric(bytes), bytes);
  lintel::CheckCanonical(lintel::DecodeToken(bytes), bytes);
  return 0;
}
