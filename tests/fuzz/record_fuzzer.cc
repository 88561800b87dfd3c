#include "core/site/codec.h"
#include "core/site/format1.h"

namespace lintel {
namespace {

// Whatever decodes, from either format, must be stored in a form that decodes to the same.
template <typename Record>
void CheckStable(const absl::StatusOr<Record>& record,
                 absl::StatusOr<Record> (*decode)(std::string_view)) {
  if (!record.ok()) return;
  const std::string stored = Encode(*record);
  const absl::StatusOr<Record> again = decode(stored);
  LINTEL_CHECK(again.ok() && Encode(*again) == stored);
}

void TryAll(std::string_view bytes) {
  CheckStable(DecodeGallery(bytes), DecodeGallery);
  CheckStable(DecodePerson(bytes), DecodePerson);
  CheckStable(DecodeGeneric(bytes), DecodeGeneric);
  CheckStable(DecodeErasure(bytes), DecodeErasure);
  CheckStable(DecodeToken(bytes), DecodeToken);
  CheckStable(format1::DecodeGallery(bytes), DecodeGallery);
  CheckStable(format1::DecodePerson(bytes, "recipe"), DecodePerson);
  CheckStable(format1::DecodeGeneric(bytes, "recipe"), DecodeGeneric);
  CheckStable(format1::DecodeToken(bytes), DecodeToken);
}

}  // namespace
}  // namespace lintel

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lintel::TryAll({reinterpret_cast<const char*>(data), size});
  return 0;
}
