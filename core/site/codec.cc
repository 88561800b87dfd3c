#include "core/site/codec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/store/database.h"
#include "stored.pb.h"

namespace lintel {
namespace {

static_assert(std::endian::native == std::endian::little);

using StoredLabels = google::protobuf::RepeatedPtrField<stored::Label>;
using StoredTemplateSets = google::protobuf::RepeatedPtrField<stored::TemplateSet>;

// Parses one record and remembers any fault, so that a decoder checks only once, at the end.
class RecordParser {
 public:
  RecordParser(std::string_view bytes, google::protobuf::MessageLite& message)
      : ok_(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {}

  void Require(bool condition) { ok_ = ok_ && condition; }

  Key KeyOf(const std::string& bytes) {
    const std::optional<Key> key = ToKey(bytes);
    Require(key.has_value());
    return key.value_or(Key());
  }

  template <typename Enum>
  Enum InRange(int value, Enum low, Enum high) {
    Require(value >= static_cast<int>(low) && value <= static_cast<int>(high));
    return ok_ ? static_cast<Enum>(value) : low;
  }

  std::vector<TemplateSet> TemplateSets(const StoredTemplateSets& stored_sets) {
    std::vector<TemplateSet> sets;
    for (const stored::TemplateSet& stored_set : stored_sets) {
      TemplateSet& set = sets.emplace_back(TemplateSet{stored_set.recipe()});
      for (const std::string& bytes : stored_set.templates()) {
        Template& values = set.templates.emplace_back(bytes.size() / sizeof(float));
        Require(bytes.size() % sizeof(float) == 0);
        if (ok_ && !bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
        // Counting, unlike all_of, vectorises.
        Require(std::ranges::count_if(values, [](float v) { return !std::isfinite(v); }) == 0);
      }
    }
    return sets;
  }

  template <typename Record>
  absl::StatusOr<Record> IfWhole(Record record) const {
    if (!ok_) return StoreDamaged("a record cannot be read");
    return record;
  }

 private:
  bool ok_;
};

std::optional<Time> TimeIf(bool present, int64_t micros) {
  return present ? std::optional(FromMicros(micros)) : std::nullopt;
}

void StoreLabels(const Labels& labels, StoredLabels& out) {
  for (const auto& [key, value] : labels) {
    stored::Label& label = *out.Add();
    label.set_key(key);
    label.set_value(value);
  }
}

Labels LoadLabels(const StoredLabels& stored_labels) {
  Labels labels;
  for (const stored::Label& label : stored_labels) labels.emplace_back(label.key(), label.value());
  return labels;
}

void StoreRules(const DoorRules& rules, stored::DoorRules& out) {
  for (const Labels& labels : rules.allow) StoreLabels(labels, *out.add_allow()->mutable_labels());
  for (const WeeklyHours& hours : rules.hours) {
    stored::DoorRules::WeeklyHours& added = *out.add_hours();
    added.mutable_days()->Add(hours.days.begin(), hours.days.end());
    added.set_start_minute(hours.start_minute);
    added.set_end_minute(hours.end_minute);
  }
  for (const std::string& date : rules.closed_dates) out.add_closed_dates(date);
  out.set_time_zone(rules.time_zone);
  out.set_lockdown(rules.lockdown);
  out.set_min_face_height(rules.min_face_height);
  out.set_zone_left(rules.zone.left);
  out.set_zone_top(rules.zone.top);
  out.set_zone_right(rules.zone.right);
  out.set_zone_bottom(rules.zone.bottom);
  out.set_reveal_cards(rules.reveal_cards);
  out.set_hold_refused_minutes(rules.hold_refused_minutes);
}

DoorRules LoadRules(const stored::DoorRules& in) {
  DoorRules rules{.closed_dates = {in.closed_dates().begin(), in.closed_dates().end()},
                  .time_zone = in.time_zone(),
                  .lockdown = in.lockdown(),
                  .min_face_height = in.min_face_height(),
                  .zone = {in.zone_left(), in.zone_top(), in.zone_right(), in.zone_bottom()},
                  .reveal_cards = in.reveal_cards(),
                  .hold_refused_minutes = in.hold_refused_minutes()};
  for (const auto& set : in.allow()) rules.allow.push_back(LoadLabels(set.labels()));
  for (const auto& hours : in.hours()) {
    rules.hours.push_back(
        {{hours.days().begin(), hours.days().end()}, hours.start_minute(), hours.end_minute()});
  }
  return rules;
}

void StoreTemplateSets(const std::vector<TemplateSet>& sets, StoredTemplateSets& out) {
  for (const TemplateSet& set : sets) {
    stored::TemplateSet& added = *out.Add();
    added.set_recipe(set.recipe);
    for (const Template& values : set.templates) {
      std::string& bytes = *added.add_templates();
      if (values.empty()) continue;
      bytes.assign(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    }
  }
}

void StoreBound(const std::optional<Time>& time, stored::Bound& out) {
  if (time) out.set_time(ToMicros(*time));
}

void StoreSource(const SourceEntry& entry, stored::SourceEntry& out) {
  const Statement& said = entry.said;
  out.set_source(entry.source);
  out.set_listing(static_cast<int>(entry.listing));
  if (entry.expired_at) out.set_expired_at(ToMicros(*entry.expired_at));
  if (said.display_name) out.set_display_name(*said.display_name);
  for (const auto& [key, value] : said.labels) {
    stored::Label& label = *out.add_labels();
    label.set_key(key);
    if (value) label.set_value(*value);
  }
  out.set_all_labels(said.all_labels);
  for (const std::string& filter : entry.failed_filters) out.add_failed_filters(filter);
  if (said.valid_from) StoreBound(*said.valid_from, *out.mutable_valid_from());
  if (said.valid_until) StoreBound(*said.valid_until, *out.mutable_valid_until());
  if (said.cards) out.mutable_cards()->mutable_cards()->Add(said.cards->begin(), said.cards->end());
}

SourceEntry LoadSource(const stored::SourceEntry& in, RecordParser& parser) {
  SourceEntry entry{
      .source = in.source(),
      .listing = parser.InRange(in.listing(), Listing::kListed, Listing::kFilteredOut),
      .expired_at = TimeIf(in.has_expired_at(), in.expired_at()),
      .failed_filters = {in.failed_filters().begin(), in.failed_filters().end()}};
  Statement& said = entry.said;
  const auto bound = [](const stored::Bound& b) { return TimeIf(b.has_time(), b.time()); };
  if (in.has_display_name()) said.display_name = in.display_name();
  for (const stored::Label& label : in.labels()) {
    said.labels[label.key()] = label.has_value() ? std::optional(label.value()) : std::nullopt;
  }
  said.all_labels = in.all_labels();
  if (in.has_valid_from()) said.valid_from.emplace(bound(in.valid_from()));
  if (in.has_valid_until()) said.valid_until.emplace(bound(in.valid_until()));
  if (in.has_cards()) said.cards.emplace(in.cards().cards().begin(), in.cards().cards().end());
  return entry;
}

}  // namespace

std::string Encode(const GalleryRecord& record) {
  const GalleryOptions& options = record.options;
  stored::Gallery out;
  out.set_id(record.id);
  out.set_recipe(record.recipe);
  out.set_create_time(ToMicros(record.create_time));
  out.set_history_key(std::string(AsBytes(record.history_key)));
  out.set_features(static_cast<int>(options.features));
  out.set_method(static_cast<int>(options.method));
  out.set_input(static_cast<int>(options.input));
  out.set_liveness_off(!options.liveness_required);
  out.set_max_false_accept_rate(options.max_false_accept_rate);
  out.set_embedder(options.embedder);
  if (options.erase_expired_after) {
    out.set_erase_expired_after(options.erase_expired_after->count());
  }
  out.set_trees(options.quad_tree.trees);
  out.set_alpha(options.quad_tree.alpha);
  out.set_split_threshold(options.quad_tree.split_threshold);
  out.set_seed(options.quad_tree.seed);
  if (record.upgrade) {
    out.set_upgrade_embedder(record.upgrade->embedder);
    out.set_upgrade_recipe(record.upgrade->recipe);
  }
  out.set_last_format1_number(record.last_format1_number);
  for (const std::string& source : record.confirmed_sources) out.add_confirmed_sources(source);
  out.set_format1_people_synced(record.format1_people_synced);
  return out.SerializeAsString();
}

absl::StatusOr<GalleryRecord> DecodeGallery(std::string_view bytes) {
  stored::Gallery in;
  RecordParser parser(bytes, in);
  const GalleryOptions options{
      .features = parser.InRange(in.features(), Features::kEmbedding, Features::kPixel),
      .method = parser.InRange(in.method(), Method::kLra, Method::kRandomQuadTree),
      .input = parser.InRange(in.input(), Input::kPhoto, Input::kAligned),
      .liveness_required = !in.liveness_off(),
      .max_false_accept_rate = in.max_false_accept_rate(),
      .embedder = in.embedder(),
      .quad_tree = {in.trees(), in.alpha(), in.split_threshold(), in.seed()}};
  GalleryRecord record{
      .id = in.id(),
      .options = options,
      .recipe = in.recipe(),
      .create_time = FromMicros(in.create_time()),
      .history_key = parser.KeyOf(in.history_key()),
      .last_format1_number = in.last_format1_number(),
      .confirmed_sources = {in.confirmed_sources().begin(), in.confirmed_sources().end()},
      .format1_people_synced = in.format1_people_synced()};
  parser.Require(in.trees() > 0);
  if (in.has_erase_expired_after()) {
    record.options.erase_expired_after = Duration(in.erase_expired_after());
  }
  if (!in.upgrade_recipe().empty()) record.upgrade = {in.upgrade_embedder(), in.upgrade_recipe()};
  return parser.IfWhole(std::move(record));
}

std::string Encode(const PersonRecord& record) {
  const Person& person = record.person;
  const PersonDetails& details = person.details;
  stored::Person out;
  out.set_id(person.id);
  out.set_create_time(ToMicros(person.create_time));
  out.set_history_key(std::string(AsBytes(person.history_key)));
  out.set_display_name(details.display_name);
  StoreLabels(details.labels, *out.mutable_labels());
  if (details.valid_from) out.set_valid_from(ToMicros(*details.valid_from));
  if (details.valid_until) out.set_valid_until(ToMicros(*details.valid_until));
  out.set_expiry_set_time(ToMicros(person.expiry_set_time));
  for (const std::string& card : details.cards) out.add_cards(card);
  if (person.suspension) {
    out.set_suspend_time(ToMicros(person.suspension->time));
    out.set_suspension_reason(person.suspension->reason);
  }
  for (const Photo& photo : person.photos) {
    stored::Photo& added = *out.add_photos();
    added.set_sha256(std::string(AsBytes(photo.sha256)));
    added.set_enroll_time(ToMicros(photo.enroll_time));
  }
  StoreTemplateSets(record.template_sets, *out.mutable_template_sets());
  for (const Key& hash : person.removed_photos) out.add_removed_photos(std::string(AsBytes(hash)));
  for (const SourceEntry& entry : person.sources) StoreSource(entry, *out.add_sources());
  out.set_added_by_confined_token(person.added_by_confined_token);
  return out.SerializeAsString();
}

absl::StatusOr<PersonRecord> DecodePerson(std::string_view bytes) {
  stored::Person in;
  RecordParser parser(bytes, in);
  PersonRecord record{
      .person = {.id = in.id(),
                 .details = {.display_name = in.display_name(),
                             .labels = LoadLabels(in.labels()),
                             .valid_from = TimeIf(in.has_valid_from(), in.valid_from()),
                             .valid_until = TimeIf(in.has_valid_until(), in.valid_until()),
                             .cards = {in.cards().begin(), in.cards().end()}},
                 .create_time = FromMicros(in.create_time()),
                 .expiry_set_time = FromMicros(in.expiry_set_time()),
                 .history_key = parser.KeyOf(in.history_key()),
                 .added_by_confined_token = in.added_by_confined_token()},
      .template_sets = parser.TemplateSets(in.template_sets())};
  Person& person = record.person;
  if (in.has_suspend_time()) {
    person.suspension = {in.suspension_reason(), FromMicros(in.suspend_time())};
  }
  for (const stored::Photo& photo : in.photos()) {
    person.photos.push_back({parser.KeyOf(photo.sha256()), FromMicros(photo.enroll_time())});
  }
  for (const TemplateSet& set : record.template_sets) {
    parser.Require(set.templates.size() == person.photos.size());
  }
  for (const auto& hash : in.removed_photos()) person.removed_photos.push_back(parser.KeyOf(hash));
  for (const auto& entry : in.sources()) person.sources.push_back(LoadSource(entry, parser));
  return parser.IfWhole(std::move(record));
}

std::string Encode(const GenericRecord& record) {
  stored::GenericSubject out;
  out.set_create_time(ToMicros(record.create_time));
  StoreTemplateSets(record.template_sets, *out.mutable_template_sets());
  return out.SerializeAsString();
}

absl::StatusOr<GenericRecord> DecodeGeneric(std::string_view bytes) {
  stored::GenericSubject in;
  RecordParser parser(bytes, in);
  GenericRecord record{FromMicros(in.create_time()), parser.TemplateSets(in.template_sets())};
  parser.Require(!record.template_sets.empty());
  for (const TemplateSet& set : record.template_sets) {
    parser.Require(set.templates.size() >= 2 &&
                   std::ranges::none_of(set.templates, &Template::empty));
  }
  return parser.IfWhole(std::move(record));
}

std::string Encode(const ErasureRecord& record) {
  stored::Erasure out;
  out.set_trace(std::string(AsBytes(record.trace)));
  return out.SerializeAsString();
}

absl::StatusOr<ErasureRecord> DecodeErasure(std::string_view bytes) {
  stored::Erasure in;
  RecordParser parser(bytes, in);
  return parser.IfWhole(ErasureRecord{parser.KeyOf(in.trace())});
}

std::string Encode(const Token& token) {
  stored::Token out;
  out.set_name(token.name);
  out.set_role(static_cast<int>(token.role));
  for (const std::string& id : token.gallery_ids) out.add_gallery_ids(id);
  StoreLabels(token.required_labels, *out.mutable_required_labels());
  out.set_liveness_exempt(token.liveness_exempt);
  out.set_searches_per_minute(token.searches_per_minute);
  out.set_secret_hash(std::string(AsBytes(token.secret_hash)));
  out.set_create_time(ToMicros(token.create_time));
  if (token.revoke_time) out.set_revoke_time(ToMicros(*token.revoke_time));
  if (token.expire_time) out.set_expire_time(ToMicros(*token.expire_time));
  StoreLabels(token.confined_labels, *out.mutable_confined_labels());
  if (token.max_validity) out.set_max_validity(token.max_validity->count());
  if (token.rules != DoorRules()) StoreRules(token.rules, *out.mutable_rules());
  return out.SerializeAsString();
}

absl::StatusOr<Token> DecodeToken(std::string_view bytes) {
  stored::Token in;
  RecordParser parser(bytes, in);
  Token token{.name = in.name(),
              .role = parser.InRange(in.role(), Role::kDoor, Role::kAdmin),
              .gallery_ids = {in.gallery_ids().begin(), in.gallery_ids().end()},
              .required_labels = LoadLabels(in.required_labels()),
              .liveness_exempt = in.liveness_exempt(),
              .searches_per_minute = in.searches_per_minute(),
              .secret_hash = parser.KeyOf(in.secret_hash()),
              .create_time = FromMicros(in.create_time()),
              .revoke_time = TimeIf(in.has_revoke_time(), in.revoke_time()),
              .expire_time = TimeIf(in.has_expire_time(), in.expire_time()),
              .confined_labels = LoadLabels(in.confined_labels())};
  if (in.has_max_validity()) token.max_validity = Duration(in.max_validity());
  if (in.has_rules()) token.rules = LoadRules(in.rules());
  return parser.IfWhole(std::move(token));
}

}  // namespace lintel
