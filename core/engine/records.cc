#include "core/engine/records.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/bytes.h"
#include "core/store/database.h"

namespace lintel {
namespace {

constexpr int64_t kUnset = std::numeric_limits<int64_t>::min();
constexpr int kMaxInt = std::numeric_limits<int>::max();

void PutTime(ByteWriter& out, std::optional<Time> time) {
  out.Int(time ? ToMicros(*time) : kUnset);
}

std::optional<Time> GetOptionalTime(ByteReader& in) {
  const int64_t micros = in.Int();
  return micros == kUnset ? std::nullopt : std::optional(FromMicros(micros));
}

void PutLabels(ByteWriter& out, const Labels& labels) {
  out.Count(labels.size());
  for (const auto& [key, value] : labels) {
    out.Bytes(key);
    out.Bytes(value);
  }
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

void PutTemplates(ByteWriter& out, const std::vector<Template>& templates) {
  out.Count(templates.size());
  for (const Template& values : templates) out.Floats(values);
}

std::vector<Template> GetTemplates(ByteReader& in) {
  std::vector<Template> templates(in.Count());
  in.Require(!templates.empty());
  for (Template& values : templates) {
    values = in.Floats();
    // Counting, unlike all_of, vectorises.
    in.Require(std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) ==
               0);
  }
  return templates;
}

template <typename Record>
absl::StatusOr<Record> IfWhole(const ByteReader& in, Record record) {
  if (!in.ok() || !in.AtEnd()) return StoreDamaged("a record cannot be read");
  return record;
}

}  // namespace

std::string Encode(const GalleryRecord& record) {
  const GalleryOptions& options = record.options;
  ByteWriter out;
  out.Bytes(record.id);
  out.Bytes(record.recipe);
  PutTime(out, record.create_time);
  out.Int(static_cast<int64_t>(options.features));
  out.Int(static_cast<int64_t>(options.method));
  out.Int(static_cast<int64_t>(options.input));
  out.Int(static_cast<int64_t>(options.liveness_required));
  out.Real(options.max_false_accept_rate);
  out.Bytes(options.embedder);
  out.Int(options.erase_expired_after ? options.erase_expired_after->count() : kUnset);
  out.Int(options.quad_tree.trees);
  out.Real(options.quad_tree.alpha);
  out.Real(options.quad_tree.split_threshold);
  out.Int(static_cast<int64_t>(options.quad_tree.seed));
  return out.Take();
}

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

std::string Encode(const PersonRecord& record) {
  const Person& person = record.person;
  ByteWriter out;
  out.Bytes(person.id);
  out.Bytes(person.details.display_name);
  PutLabels(out, person.details.labels);
  PutTime(out, person.details.valid_from);
  PutTime(out, person.details.valid_until);
  PutTime(out, person.create_time);
  PutTemplates(out, record.templates);
  for (const Photo& photo : person.photos) {
    out.Bytes(AsBytes(photo.sha256));
    PutTime(out, photo.enroll_time);
  }
  return out.Take();
}

absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes) {
  ByteReader in(bytes);
  PersonRecord record;
  Person& person = record.person;
  person.id = in.Bytes();
  person.details.display_name = in.Bytes();
  person.details.labels = GetLabels(in);
  person.details.valid_from = GetOptionalTime(in);
  person.details.valid_until = GetOptionalTime(in);
  person.create_time = FromMicros(in.Int());
  record.templates = GetTemplates(in);
  person.photos.resize(record.templates.size());
  for (Photo& photo : person.photos) photo = {GetKey(in), FromMicros(in.Int())};
  return IfWhole(in, std::move(record));
}

std::string Encode(const GenericRecord& record) {
  ByteWriter out;
  PutTime(out, record.create_time);
  PutTemplates(out, record.templates);
  return out.Take();
}

absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes) {
  ByteReader in(bytes);
  GenericRecord record{FromMicros(in.Int()), GetTemplates(in)};
  in.Require(record.templates.size() >= 2);
  return IfWhole(in, std::move(record));
}

std::string Encode(const Token& token) {
  ByteWriter out;
  out.Bytes(token.name);
  out.Int(static_cast<int64_t>(token.role));
  out.Count(token.gallery_ids.size());
  for (const std::string& id : token.gallery_ids) out.Bytes(id);
  PutLabels(out, token.required_labels);
  out.Int(static_cast<int64_t>(token.liveness_exempt));
  out.Int(token.searches_per_minute);
  out.Bytes(AsBytes(token.secret_hash));
  PutTime(out, token.create_time);
  PutTime(out, token.revoke_time);
  return out.Take();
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

}  // namespace lintel
