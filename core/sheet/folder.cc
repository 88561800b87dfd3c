#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <string_view>

#include "core/base/error.h"
#include "core/sheet/sheet.h"
#include "core/sheet/text.h"

namespace lintel::sheet {
namespace {

constexpr auto kPhotoExtensions = std::to_array<std::string_view>(
    {".bmp", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".webp"});
// What systems and people leave beside photos. Any other file might be meant as somebody's photo.
constexpr auto kStrayExtensions =
    std::to_array<std::string_view>({".aae", ".csv", ".db", ".ini", ".json", ".log", ".md", ".ods",
                                     ".tsv", ".txt", ".xls", ".xlsx", ".xml", ".xmp", ".zip"});
constexpr auto kStrayNames = std::to_array<std::string_view>(
    {"$RECYCLE.BIN", "@eaDir", "Icon\r", "System Volume Information", "__MACOSX", "lost+found"});

bool IsAmong(std::string_view text, const auto& list) {
  return std::ranges::find(list, text) != list.end();
}

std::string ExtensionOf(const std::filesystem::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

// A folder's own files and folders, by name, and whether each is a folder.
using Contents = std::map<std::string, bool>;

// Adds a path's first component to `contents` and returns it, unless IsStray says to skip it.
std::optional<std::string> NoteFirstPart(std::string_view path, Contents& contents) {
  std::string name(path.substr(0, path.find('/')));
  const bool is_folder = name.size() < path.size();
  if (name.empty() || IsStray(name, is_folder)) return std::nullopt;
  contents[name] |= is_folder;
  return name;
}

absl::Status AddPhoto(const std::string& path, bool is_folder, Entry& person,
                      const Receiver& receive) {
  if (!is_folder && IsAmong(ExtensionOf(path), kPhotoExtensions)) {
    person.photos.push_back(path);
    return absl::OkStatus();
  }
  return receive.failure(
      {{.file = path},
       InvalidArgument("NOT_A_PHOTO",
                       "This is not <person>.jpg or <person>/<photo>, as JPEG, PNG, WebP, HEIC, "
                       "BMP or PGM. Convert it or move it away."),
       /*of_photo=*/!is_folder});
}

}  // namespace

bool IsStray(std::string_view name, bool is_folder) {
  // A folder called "a.md" is a person.
  return name.starts_with('.') || IsAmong(name, kStrayNames) ||
         name.ends_with(":Zone.Identifier") ||
         (!is_folder && IsAmong(ExtensionOf(name), kStrayExtensions));
}

absl::Status ReadFolder(const std::vector<std::string>& names, const Receiver& receive) {
  Contents outer;
  std::map<std::string, Contents> inner;  // By folder.
  for (const std::string_view path : names) {
    const std::optional<std::string> name = NoteFirstPart(path, outer);
    if (name && name->size() < path.size()) {
      NoteFirstPart(path.substr(name->size() + 1), inner[*name]);
    }
  }
  std::map<std::string, Entry> people;
  for (const auto& [name, is_folder] : outer) {
    const std::string id = is_folder ? name : std::filesystem::path(name).stem().string();
    if (!IsUtf8(id)) {
      RETURN_IF_ERROR(receive.failure(
          {{.file = name}, InvalidArgument("BAD_ENCODING", "The name is not UTF-8. Rename it.")}));
      continue;
    }
    Entry& person = people.try_emplace(Tidy(id), Entry{.place = {.file = name}}).first->second;
    if (!is_folder) {
      RETURN_IF_ERROR(AddPhoto(name, false, person, receive));
      continue;
    }
    for (const auto& [file, is_subfolder] : inner[name]) {
      RETURN_IF_ERROR(AddPhoto(absl::StrCat(name, "/", file), is_subfolder, person, receive));
    }
  }
  for (auto& [id, person] : people) {
    person.stated.set_person_id(id);
    // A name with no photo may not be a person's. It adds nobody, but keeps an existing person
    // listed.
    if (person.photos.empty()) person.stated.set_row(v1::IMPORT_ROW_UNREADABLE);
    RETURN_IF_ERROR(receive.entry(std::move(person)));
  }
  return absl::OkStatus();
}

}  // namespace lintel::sheet
