#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/base/types.h"
#include "core/store/crypto.h"

// What the store seals. The encoding belongs to the store's format: see kStoreFormat.
namespace lintel {

// Sorted by key.
using Labels = std::vector<std::pair<std::string, std::string>>;

struct GalleryOptions {
  Features features = Features::kEmbedding;
  Method method = Method::kLra;
  Input input = Input::kPhoto;
  bool liveness_required = true;
  double max_false_accept_rate = 0.001;
  std::string embedder;  // For Features::kEmbedding only.
  std::optional<Duration> erase_expired_after;
  QuadTreeOptions quad_tree;

  bool operator==(const GalleryOptions&) const = default;
};

struct GalleryRecord {
  std::string id;
  GalleryOptions options;
  // Reader::Recipe of its templates. Empty until it has had one.
  std::string recipe;
  Time create_time;
};

struct PersonDetails {
  std::string display_name;
  Labels labels;
  std::optional<Time> valid_from;
  std::optional<Time> valid_until;

  bool operator==(const PersonDetails&) const = default;
};

struct Photo {
  Key sha256;
  Time enroll_time;

  bool operator==(const Photo&) const = default;
};

// All of a person but their templates, which only the store and the model hold.
struct Person {
  Number number = 0;  // The record's; not encoded.
  std::string id;
  PersonDetails details;
  Time create_time;
  std::vector<Photo> photos;
};

struct PersonRecord {
  Person person;
  std::vector<Template> templates;  // One for each photo.
};

struct GenericRecord {
  Time create_time;
  std::vector<Template> templates;
};

// Stored, and matches the API's: never renumber.
enum class Role { kDoor = 1, kEnroller = 2, kAuditor = 3, kAdmin = 4 };

struct Token {
  Number number = 0;  // The record's; not encoded.
  std::string name;
  Role role = Role::kDoor;
  std::vector<std::string> gallery_ids;  // Empty for all.
  Labels required_labels;
  bool liveness_exempt = false;
  int searches_per_minute = 0;
  Key secret_hash{};
  Time create_time;
  std::optional<Time> revoke_time;
};

std::string Encode(const GalleryRecord& record);
std::string Encode(const PersonRecord& record);
std::string Encode(const GenericRecord& record);
std::string Encode(const Token& token);

// Safe on any bytes: what Encode cannot have written is DATA_LOSS.
absl::StatusOr<GalleryRecord> DecodeGallery(std::string_view bytes);
absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes);
absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes);
absl::StatusOr<Token> DecodeToken(std::string_view bytes);

}  // namespace lintel
