#include "tools/eval/photo_list.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <system_error>

namespace lintel::eval {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxListBytes = size_t{16} << 20;

absl::Status AddPhoto(Photo photo, PhotoList& list) {
  if (list.photos.size() == kMaxEvalPhotos) {
    return ResourceExhausted(
        "TOO_MANY_PHOTOS",
        fmt::format("There are more than {} photos. Evaluate a part of them.", kMaxEvalPhotos));
  }
  list.photos.push_back(std::move(photo));
  return absl::OkStatus();
}

std::set<fs::path> Entries(const fs::path& folder, std::error_code& error) {
  return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

bool IsHidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

// The path on one line of a list, or nothing for a blank line or a comment.
std::string PathOnLine(absl::string_view line) {
  line = absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xEF\xBB\xBF"));
  if (absl::ConsumePrefix(&line, "#")) return "";
  return absl::StrReplaceAll(absl::StripSuffix(absl::StripPrefix(line, "\""), "\""), {{"\\", "/"}});
}

}  // namespace

std::string Quoted(const std::string& name) { return fmt::format("{:?}", name); }

absl::StatusOr<std::string> ReadSmallFile(const fs::path& path, size_t limit) {
  std::error_code error;
  const size_t size = fs::file_size(path, error);
  if (error) return InvalidArgument("FILE_UNREADABLE", error.message());
  if (size > limit) {
    return InvalidArgument("FILE_UNREADABLE", fmt::format("It is over {} MiB", limit >> 20));
  }
  std::string bytes(size, 0);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) {
    return InvalidArgument("FILE_UNREADABLE", std::generic_category().message(errno));
  }
  return bytes;
}

absl::Status AddFolder(const fs::path& folder, Role role, PhotoList& list, LooseFiles loose_files) {
  std::error_code error;
  const std::set<fs::path> people = Entries(folder, error);
  if (error) {
    return NotFound("FOLDER_UNUSABLE",
                    fmt::format("Cannot read the folder {}: {}.", Quoted(folder), error.message()));
  }
  const size_t before = list.photos.size();
  for (const fs::path& person : people) {
    const bool is_folder = fs::is_directory(person, error);
    if (!IsHidden(person) && !is_folder && loose_files == LooseFiles::kNamePeople) {
      RETURN_IF_ERROR(AddPhoto({person, person.stem(), role}, list));
      continue;
    }
    if (IsHidden(person) || !is_folder) {
      list.skipped[person] = "It is not a person's folder";
      continue;
    }
    const std::set<fs::path> files = Entries(person, error);
    if (error) list.skipped[person] = error.message();
    for (const fs::path& file : files) {
      if (IsHidden(file)) {
        list.skipped[file] = "It is hidden";
      } else {
        RETURN_IF_ERROR(AddPhoto({file, person.filename(), role}, list));
      }
    }
  }
  if (list.photos.size() > before) return absl::OkStatus();
  return InvalidArgument("FOLDER_UNUSABLE",
                         fmt::format("{} has no <person>/<photo> files. Put each person's photos "
                                     "in a folder of their own.",
                                     Quoted(folder)));
}

absl::Status AddListFile(const fs::path& file, Role role, const ListFormat& format,
                         PhotoList& list) {
  const auto refuse = [&](const std::string& problem) {
    return InvalidArgument("LIST_INVALID", fmt::format("The list {} {}.", Quoted(file), problem));
  };
  const absl::StatusOr<std::string> text = ReadSmallFile(file, kMaxListBytes);
  if (!text.ok()) return refuse("cannot be read: " + std::string(text.status().message()));
  if (text->find('\0') != std::string::npos) return refuse("is not UTF-8 text: save it as UTF-8");

  const fs::path root = format.root.empty() ? file.parent_path() : format.root;
  const std::string lines = absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}});
  std::set<fs::path> seen;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    const std::string name = PathOnLine(line);
    if (name.empty()) continue;
    const fs::path path = fs::absolute(root / name).lexically_normal();
    const std::string where =
        fmt::format("names {} on line {}", Quoted(name.substr(0, 200)), number);
    if (std::error_code error; !fs::is_regular_file(path, error)) {
      return refuse(
          fmt::format("{}, which is not a file. Write one path a line, in UTF-8, starting "
                      "from {} (or set --root)",
                      where, Quoted(fs::absolute(root / ".").lexically_normal())));
    }
    if (!seen.insert(path).second) return refuse(where + " for the second time: remove the line");
    const std::string person = format.person_prefix == 0
                                   ? path.parent_path().filename().string()
                                   : path.filename().string().substr(0, format.person_prefix);
    RETURN_IF_ERROR(AddPhoto({path, person, role, file}, list));
  }
  return seen.empty() ? refuse("names no files") : absl::OkStatus();
}

absl::Status MakeFirstPeopleGeneric(size_t count, PhotoList& list) {
  std::set<std::string> chosen;
  bool somebody_is_left = false;
  for (Photo& photo : list.photos) {
    if (photo.role != Role::kDrawn) continue;
    if (chosen.size() < count) chosen.insert(photo.person);
    if (chosen.contains(photo.person)) photo.role = Role::kGeneric;
    somebody_is_left |= photo.role == Role::kDrawn;
  }
  if (somebody_is_left) return absl::OkStatus();
  return InvalidArgument("TOO_FEW_PHOTOS",
                         fmt::format("With {} generic people, nobody is left to test.", count));
}

absl::Status CheckProbes(const PhotoList& list) {
  std::set<std::string> people;
  std::set<fs::path> gallery;
  for (const Photo& photo : list.photos) {
    if (photo.role != Role::kGallery) continue;
    people.insert(photo.person);
    gallery.insert(photo.path);
  }
  for (const Photo& photo : list.photos) {
    if (photo.role != Role::kProbe) continue;
    const auto refuse = [&](const std::string& problem) {
      return InvalidArgument(
          "LIST_INVALID",
          fmt::format("The probe {} in {} {}.", Quoted(photo.path), Quoted(photo.list), problem));
    };
    if (gallery.contains(photo.path)) return refuse("is in the gallery too: remove it from one");
    if (!people.contains(photo.person)) {
      return refuse(
          fmt::format("is of {}, who is not in the gallery. If that is no person's name, "
                      "set --person-prefix",
                      Quoted(photo.person)));
    }
  }
  return absl::OkStatus();
}

}  // namespace lintel::eval
