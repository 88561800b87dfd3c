#include "core/image/heif_file.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/image/bytes.h"
#include "core/image/refusal.h"

namespace lintel::image {
namespace {

// Counts items, boxes, extents, properties and references together. A tile takes about 10, and a
// phone's 48-megapixel photo has about 200 tiles.
constexpr size_t kMaxHeifEntries = 50'000;

class HeifParser {
 public:
  explicit HeifParser(std::string_view file) : file_(file) {}

  absl::StatusOr<HeifFile> Parse() {
    const std::vector<HeifBox> meta = Boxes(Slice(Find(Boxes(file_), "meta"), 4));
    FieldReader primary(Find(meta, "pitm"));
    heif_.primary = primary.Number(Version(primary) == 0 ? 2 : 4);
    ReadTypes(Find(meta, "iinf"));
    ReadLocations(Find(meta, "iloc"), Find(meta, "idat"));
    ReadProperties(Find(meta, "iprp"));
    ReadReferences(Find(meta, "iref"));
    if (entries_ > kMaxHeifEntries) return TooComplex("a HEIC of too many parts");
    if (cut_) return Damaged("HEIC", kEndsEarly);
    if (invalid_ || !heif_.items.contains(heif_.primary)) {
      return Damaged("HEIC", "its index is invalid");
    }
    return std::move(heif_);
  }

 private:
  // Every loop calls this before each iteration, which bounds time and memory whatever counts the
  // file claims.
  bool More(const FieldReader& reader) {
    return !reader.overran() && ++entries_ <= kMaxHeifEntries;
  }

  static uint64_t Version(FieldReader& reader) { return reader.Number(4) >> 24; }

  static std::string_view Find(const std::vector<HeifBox>& boxes, std::string_view type) {
    const auto box = std::ranges::find(boxes, type, &HeifBox::type);
    return box == boxes.end() ? std::string_view() : box->body;
  }

  // Stops at what is not a whole box: some phones append data of their own.
  std::vector<HeifBox> Boxes(std::string_view bytes) {
    std::vector<HeifBox> boxes;
    for (FieldReader reader(bytes); !reader.rest().empty() && More(reader);) {
      const size_t available = reader.rest().size();
      uint64_t size = reader.Number(4);
      const std::string_view type = reader.Bytes(4);
      if (size == 0) size = available;
      if (size == 1) size = reader.Number(8);
      const size_t header = available - reader.rest().size();
      if (reader.overran() || size < header || size > available) break;
      boxes.push_back({type, reader.Bytes(size - header)});
    }
    return boxes;
  }

  void ReadTypes(std::string_view iinf) {
    FieldReader reader(iinf);
    reader.Bytes(Version(reader) == 0 ? 2 : 4);  // The count.
    for (const HeifBox& box : Boxes(reader.rest())) {
      FieldReader entry(box.body);
      const uint32_t id = entry.Number(Version(entry) == 2 ? 2 : 4);
      entry.Bytes(2);  // Protection.
      heif_.items[id].type = entry.Bytes(4);
    }
  }

  void ReadLocations(std::string_view iloc, std::string_view idat) {
    FieldReader reader(iloc);
    const uint64_t version = Version(reader);
    const uint64_t widths = reader.Number(2);  // Of four kinds of field, in bytes.
    const size_t offset_bytes = widths >> 12;
    const size_t length_bytes = widths >> 8 & 15;
    const size_t base_bytes = widths >> 4 & 15;
    const size_t index_bytes = version == 0 ? 0 : widths & 15;
    const size_t id_bytes = version < 2 ? 2 : 4;
    for (uint64_t items = reader.Number(id_bytes); items > 0 && More(reader); --items) {
      HeifItem& item = heif_.items[reader.Number(id_bytes)];
      const bool in_idat = version > 0 && (reader.Number(2) & 15) == 1;
      reader.Bytes(2);  // The data reference. External files are never opened.
      const std::string_view from_base = Slice(in_idat ? idat : file_, reader.Number(base_bytes));
      size_t total = 0;
      item.extents.clear();
      for (uint64_t extents = reader.Number(2); extents > 0 && More(reader); --extents) {
        reader.Bytes(index_bytes);
        const std::string_view rest = Slice(from_base, reader.Number(offset_bytes));
        const uint64_t length = reader.Number(length_bytes);
        cut_ |= length > rest.size();
        item.extents.push_back(length == 0 ? rest : rest.substr(0, length));
        total += item.extents.back().size();
      }
      invalid_ |= total > file_.size();
    }
    invalid_ |= reader.overran();
  }

  void ReadProperties(std::string_view iprp) {
    const std::vector<HeifBox> boxes = Boxes(iprp);
    const std::vector<HeifBox> properties = Boxes(Find(boxes, "ipco"));
    for (const HeifBox& box : boxes) {
      if (box.type != "ipma") continue;
      FieldReader reader(box.body);
      const size_t id_bytes = reader.Number(1) == 0 ? 2 : 4;
      const bool wide = (reader.Number(3) & 1) != 0;
      for (uint64_t items = reader.Number(4); items > 0 && More(reader); --items) {
        HeifItem& item = heif_.items[reader.Number(id_bytes)];
        for (uint64_t count = reader.Number(1); count > 0 && More(reader); --count) {
          // The index counts from 1. The top bit is the "essential" flag.
          const size_t index = wide ? reader.Number(2) & 0x7FFF : reader.Number(1) & 0x7F;
          if (index > properties.size()) {
            invalid_ = true;
          } else if (index > 0) {
            item.properties.push_back(properties[index - 1]);
          }
        }
      }
      invalid_ |= reader.overran();
    }
  }

  void ReadReferences(std::string_view iref) {
    FieldReader header(iref);
    const size_t id_bytes = Version(header) == 0 ? 2 : 4;
    for (const HeifBox& box : Boxes(header.rest())) {
      FieldReader reader(box.body);
      const uint32_t from = reader.Number(id_bytes);
      HeifItem& source = heif_.items[from];
      for (uint64_t count = reader.Number(2); count > 0 && More(reader); --count) {
        const uint32_t to = reader.Number(id_bytes);
        HeifItem& target = heif_.items[to];
        if (box.type == "dimg") source.tiles.push_back(to);
        if (box.type == "auxl") target.auxiliaries.push_back(from);
      }
      invalid_ |= reader.overran();
    }
  }

  std::string_view file_;
  HeifFile heif_;
  size_t entries_ = 0;
  bool cut_ = false;
  bool invalid_ = false;
};

}  // namespace

std::string_view HeifItem::Property(std::string_view property_type, std::string_view start) const {
  for (const HeifBox& box : properties) {
    if (box.type == property_type && box.body.starts_with(start)) return box.body;
  }
  return {};
}

std::string HeifItem::Data() const {
  std::string data;
  for (const std::string_view extent : extents) data += extent;
  return data;
}

absl::StatusOr<HeifFile> ParseHeif(std::string_view file) { return HeifParser(file).Parse(); }

}  // namespace lintel::image
