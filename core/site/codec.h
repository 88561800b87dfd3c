#pragma once

#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/site/records.h"

// Records as the Protobuf messages of stored.proto.
namespace lintel {

std::string Encode(const GalleryRecord& record);
std::string Encode(const PersonRecord& record);
std::string Encode(const GenericRecord& record);
std::string Encode(const ErasureRecord& record);
std::string Encode(const Token& token);

// Safe on any bytes: a record that makes no sense is DATA_LOSS.
absl::StatusOr<GalleryRecord> DecodeGallery(std::string_view bytes);
absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes);
absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes);
absl::StatusOr<ErasureRecord> DecodeErasure(std::string_view bytes);
absl::StatusOr<Token> DecodeToken(std::string_view bytes);

}  // namespace lintel
