#include "core/site/format1.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/bytes.h"
#include "core/store/database.h"

namespace lintel::format1 {
namespace {

constexpr int64_t kUnset = std::numeric_limits<int64_t>::min();
constexpr int kMaxInt = std::numeric_limits<int>::max();

std::optional<Time> GetOptionalTime(ByteReader& in) {
  const int64_t micros = in.Int();
  return micros == kUnset ? std::nullopt : std::optional(FromMicros(micros));
}

Labels GetLabels(ByteReader& in) {
  Labels labels(in.Count());
  for (auto& [key, value] : labels) {
    key = in.Bytes();
    value = in.Bytes();
  }
  return labels;
}

Key GetKey(ByteReader& in) {
  const std::optional<Key> key = ToKey(in.Bytes());
  in.Require(key.has_value());
  return key.value_or(Key());
}

std::vector<Template> GetTemplates(ByteReader& in) {
  std::vector<Template> templates(in.Count());
  in.Require(!templates.empty());
  for (Template& values : templates) {
    values = in.Floats();
    // Counting, unlike all_of, vectorises.
    in.Require(!values.empty() && std::ranges::count_if(values, [](float value) {
                                    return !std::isfinite(value);
                                  }) == 0);
  }
  return templates;
}

template <typename Record>
absl::StatusOr<Record> IfWhole(const ByteReader& in, Record record) {
  if (!in.ok() || !in.AtEnd()) return StoreDamaged("a record cannot be read");
  return record;
}

}  // namespace

absl::StatusOr<GalleryRecord> DecodeGallery(std::string_view bytes) {
  ByteReader in(bytes);
  GalleryRecord record;
  GalleryOptions& options = record.options;
  record.id = in.Bytes();
  record.recipe = in.Bytes();
  record.create_time = FromMicros(in.Int());
  options.features = in.InRange(Features::kEmbedding, Features::kPixel);
  options.method = in.InRange(Method::kLra, Method::kRandomQuadTree);
  options.input = in.InRange(Input::kPhoto, Input::kAligned);
  options.liveness_required = in.InRange(false, true);
  options.max_false_accept_rate = in.Real();
  options.embedder = in.Bytes();
  if (const int64_t micros = in.Int(); micros != kUnset) {
    options.erase_expired_after = Duration(micros);
  }
  options.quad_tree.trees = in.InRange(1, kMaxInt);
  options.quad_tree.alpha = in.Real();
  options.quad_tree.split_threshold = in.Real();
  options.quad_tree.seed = static_cast<uint64_t>(in.Int());
  return IfWhole(in, std::move(record));
}

absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes, const std::string& recipe) {
  ByteReader in(bytes);
  PersonRecord record;
  Person& person = record.person;
  person.id = in.Bytes();
  person.details.display_name = in.Bytes();
  person.details.labels = GetLabels(in);
  person.details.valid_from = GetOptionalTime(in);
  person.details.valid_until = GetOptionalTime(in);
  person.create_time = FromMicros(in.Int());
  record.template_sets.push_back({recipe, GetTemplates(in)});
  person.photos.resize(record.template_sets[0].templates.size());
  for (Photo& photo : person.photos) photo = {GetKey(in), FromMicros(in.Int())};
  return IfWhole(in, std::move(record));
}

absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes, const std::string& recipe) {
  ByteReader in(bytes);
  GenericRecord record{FromMicros(in.Int()), {{recipe, GetTemplates(in)}}};
  in.Require(record.template_sets[0].templates.size() >= 2);
  return IfWhole(in, std::move(record));
}

absl::StatusOr<Token> DecodeToken(std::string_view bytes) {
  ByteReader in(bytes);
  Token token;
  token.name = in.Bytes();
  token.role = in.InRange(Role::kDoor, Role::kAdmin);
  token.gallery_ids.resize(in.Count());
  for (std::string& id : token.gallery_ids) id = in.Bytes();
  token.required_labels = GetLabels(in);
  token.liveness_exempt = in.InRange(false, true);
  token.searches_per_minute = in.InRange(0, kMaxInt);
  token.secret_hash = GetKey(in);
  token.create_time = FromMicros(in.Int());
  token.revoke_time = GetOptionalTime(in);
  return IfWhole(in, std::move(token));
}

}  // namespace lintel::format1
