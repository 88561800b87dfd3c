#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/base/types.h"
#include "core/site/door_rules.h"
#include "core/site/person.h"
#include "core/store/crypto.h"

// What the store seals, one record for each. codec.h encodes them.
namespace lintel {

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

// A gallery's move to another embedder, while it is in progress.
struct Upgrade {
  std::string embedder;
  std::string recipe;

  bool operator==(const Upgrade&) const = default;
};

struct GalleryRecord {
  std::string id;
  GalleryOptions options;
  // Reader::Recipe of the templates that doors use. Empty until the first template is stored.
  std::string recipe;
  Time create_time;
  Key history_key{};  // Seals the details of its audit events that are about no person.
  std::optional<Upgrade> upgrade;

  // Format 1 recorded neither import sources nor erasures, so in a migrated gallery each source's
  // first run needs an operator's confirmation. Records up to this number were migrated. It is 0 in
  // newer galleries.
  RecordNumber last_format1_number = 0;
  std::vector<std::string> confirmed_sources;
  // Until the default source's first sync, migrated people belong to it unless another source lists
  // them.
  bool format1_people_synced = false;
};

// The templates that one recipe made.
struct TemplateSet {
  std::string recipe;
  std::vector<Template> templates;

  bool operator==(const TemplateSet&) const = default;
};

// The templates of `recipe`, without the empty placeholders.
std::vector<Template> TemplatesOf(const std::vector<TemplateSet>& sets, const std::string& recipe);

struct PersonRecord {
  Person person;
  // Each set has one template for each photo, which is empty if that recipe has not read the photo.
  std::vector<TemplateSet> template_sets;

  bool HasTemplate(size_t photo, const std::string& recipe) const;
  void SetTemplate(size_t photo, const std::string& recipe, Template features);
  // The photo has no templates until SetTemplate.
  void AddPhoto(const Photo& photo);
  // Also adds the photo's hash to Person::removed_photos.
  void RemovePhoto(size_t photo);
  // Drops the templates of all other recipes, and the photos that are then left with none.
  void KeepOnly(const std::string& recipe);
};

struct GenericRecord {
  Time create_time;
  std::vector<TemplateSet> template_sets;
};

// All that is left of somebody who was erased: see State::TraceOf.
struct ErasureRecord {
  Key trace{};
};

// Stored, and matches the API's: never renumber.
enum class Role { kDoor = 1, kEnroller = 2, kAuditor = 3, kAdmin = 4 };

struct Token {
  RecordNumber number = 0;  // The record's; not encoded.
  std::string name;
  Role role = Role::kDoor;
  std::vector<std::string> gallery_ids;  // Empty for all.
  Labels required_labels;
  bool liveness_exempt = false;
  int searches_per_minute = 0;
  Key secret_hash{};
  Time create_time;
  std::optional<Time> revoke_time;
  std::optional<Time> expire_time;
  // For an enroller, such as reception's: see core/access/confinement.h.
  Labels confined_labels;
  std::optional<Duration> max_validity;
  DoorRules rules;

  bool IsConfined() const { return !confined_labels.empty() || max_validity; }
};

}  // namespace lintel
