#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "client/cli/import/roster.h"
#include "client/cli/text.h"
#include "core/base/error.h"

namespace lintel::cli {
namespace {

constexpr auto kPhotoExtensions = std::to_array<std::string_view>(
    {".bmp", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".webp"});
// What systems and people leave beside photos. Any other file might be meant as somebody's photo.
constexpr auto kStrayExtensions =
    std::to_array<std::string_view>({".aae", ".csv", ".db", ".ini", ".json", ".log", ".md", ".ods",
                                     ".tsv", ".txt", ".xls", ".xlsx", ".xml", ".xmp", ".zip"});
constexpr auto kStrayNames = std::to_array<std::string_view>(
    {"$RECYCLE.BIN", "@eaDir", "Icon\r", "System Volume Information", "__MACOSX", "lost+found"});

bool IsAmong(const std::string& text, const auto& list) {
  return std::ranges::find(list, text) != list.end();
}

std::string ExtensionOf(const std::filesystem::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

// In order of name, without strays.
absl::StatusOr<std::vector<std::filesystem::path>> ListFolder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      if (name.starts_with('.') || IsAmong(name, kStrayNames) || name.ends_with(":Zone.Identifier"))
        continue;
      // A folder called "a.md" is a person.
      if (IsAmong(ExtensionOf(name), kStrayExtensions) && !entry.is_directory()) continue;
      paths.push_back(entry.path());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    return InvalidArgument("CANNOT_READ", fmt::format("Cannot read the folder {}: {}.",
                                                      folder.string(), error.code().message()));
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

absl::StatusOr<Roster> ReadFolder(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const auto paths, ListFolder(folder));
  Roster roster;
  std::map<std::string, RosterEntry> people;
  for (const std::filesystem::path& path : paths) {
    std::error_code unreadable;
    const bool has_folder = is_directory(path, unreadable);
    const std::string name = has_folder ? path.filename() : path.stem();
    auto files = has_folder ? ListFolder(path) : std::vector{path};
    if (!IsUtf8(name)) files = InvalidArgument("BAD_ENCODING", "The name is not UTF-8. Rename it.");
    if (!files.ok()) roster.failures.push_back({path, files.status()});
    if (!IsUtf8(name)) continue;
    RosterEntry& person = people.try_emplace(Tidy(name), RosterEntry{.where = path}).first->second;
    person.stated.set_person_id(Tidy(name));
    for (const std::filesystem::path& file : files.value_or(std::vector<std::filesystem::path>())) {
      if (IsAmong(ExtensionOf(file), kPhotoExtensions)) {
        person.photos.push_back(file);
        continue;
      }
      roster.failures.push_back(
          {file,
           InvalidArgument(
               "NOT_A_PHOTO",
               "This is not <person>.jpg or <person>/<photo>, as JPEG, PNG, WebP, HEIC, "
               "BMP or PGM. Convert it or move it away."),
           /*of_photo=*/!is_directory(file, unreadable)});
    }
    // Without a photo, the name may be nobody's: it adds no person, and keeps one who exists.
    person.stated.set_row(person.photos.empty() ? v1::IMPORT_ROW_UNREADABLE
                                                : v1::IMPORT_ROW_UNSPECIFIED);
  }
  for (auto& [id, person] : people) roster.entries.push_back(std::move(person));
  return roster;
}

}  // namespace lintel::cli
