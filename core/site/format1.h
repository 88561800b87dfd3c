#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/site/records.h"

// Reads the records of store format 1, which release 1.0.0 wrote, for the migration.
namespace lintel::format1 {

// Safe on any bytes: what that release cannot have written is DATA_LOSS. `recipe` is the gallery's.
absl::StatusOr<GalleryRecord> DecodeGallery(std::string_view bytes);
absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes, const std::string& recipe);
absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes, const std::string& recipe);
absl::StatusOr<Token> DecodeToken(std::string_view bytes);

}  // namespace lintel::format1
