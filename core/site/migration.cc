#include "core/site/migration.h"

#include <absl/strings/str_split.h>

#include <map>
#include <string>
#include <vector>

#include "core/site/codec.h"
#include "core/site/format1.h"
#include "core/store/transaction.h"

namespace lintel {
namespace {

// Release 1.0.0's `import --sync` marked an absent person with a label that kept their own dates:
// "<when it expired them>/<valid_from>/<valid_until>", with ".." for no bound.
void ConvertAbsenceLabel(Person& person) {
  constexpr const char* kLabel = "lintel.absent";
  const std::optional<std::string> mark = LabelValue(person.details.labels, kLabel);
  if (!mark) return;
  std::vector<std::optional<Time>> times;
  for (const absl::string_view text : absl::StrSplit(*mark, '/')) {
    times.push_back(ParseRfc3339(std::string(text)));
    if (!times.back() && text != "..") return;
  }
  // If an operator has set another expiry since, theirs stands.
  if (times.size() != 3 || !times[0] || times[0] != person.details.valid_until) return;
  SetLabel(person.details.labels, kLabel, std::nullopt);
  person.details.valid_from = times[1];
  person.details.valid_until = times[2];
  person.sources.push_back(
      {.source = kDefaultSource, .listing = Listing::kAbsent, .expired_at = times[0]});
}

// Records come in order of number, so a gallery precedes all that it holds.
class Format1Converter {
 public:
  absl::StatusOr<std::string> operator()(const Change& old, const Head& head) {
    switch (old.id.kind) {
      case RecordKind::kGallery: {
        ASSIGN_OR_RETURN(GalleryRecord gallery, format1::DecodeGallery(*old.body));
        recipes_[old.id.number] = gallery.recipe;
        gallery.history_key = RandomKey();
        gallery.last_format1_number = head.last_number;
        return Encode(gallery);
      }
      case RecordKind::kPerson: {
        ASSIGN_OR_RETURN(PersonRecord record,
                         format1::DecodePerson(*old.body, recipes_[old.id.parent]));
        record.person.history_key = RandomKey();
        ConvertAbsenceLabel(record.person);
        return Encode(record);
      }
      case RecordKind::kGeneric: {
        ASSIGN_OR_RETURN(const GenericRecord record,
                         format1::DecodeGeneric(*old.body, recipes_[old.id.parent]));
        return Encode(record);
      }
      case RecordKind::kToken: {
        ASSIGN_OR_RETURN(const Token token, format1::DecodeToken(*old.body));
        return Encode(token);
      }
      default:
        return StoreDamaged("a record is of no known kind");
    }
  }

 private:
  std::map<RecordNumber, std::string> recipes_;  // By gallery.
};

}  // namespace

absl::Status MigrateStore(Database& database, KeyRing& keys) {
  ASSIGN_OR_RETURN(const int64_t format, ReadFormat(database));
  if (format == kStoreFormat) return absl::OkStatus();
  return Transaction::Migrate(database, keys, format, Format1Converter());
}

}  // namespace lintel
