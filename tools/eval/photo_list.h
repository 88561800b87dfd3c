#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/base/error.h"

namespace lintel::eval {

// The Gram matrix of this many photos takes 3.2 GB.
inline constexpr size_t kMaxEvalPhotos = 20'000;

// kDrawn photos are dealt to the gallery and the probes at random. Lists fix the other roles.
enum class Role { kDrawn, kGallery, kProbe, kGeneric, kPrint };

struct Photo {
  std::filesystem::path path;
  std::string person;
  Role role = Role::kDrawn;
  std::string list = {};  // The list file that named it.
};

struct PhotoList {
  std::vector<Photo> photos;
  std::map<std::string, std::string> skipped;  // Why each file was left out.
};

// What becomes of a file that is in no person's folder: kNamePeople takes <person>.jpg too.
enum class LooseFiles { kSkip, kNamePeople };

// Appends the files of a <person>/<photo> folder, in order of name.
absl::Status AddFolder(const std::filesystem::path& folder, Role role, PhotoList& list,
                       LooseFiles loose_files = LooseFiles::kSkip);

struct ListFormat {
  // Relative paths start here; if it is empty, at the list's own folder.
  std::filesystem::path root;
  // The person is this many characters at the start of the file's name; if 0, its folder's name.
  size_t person_prefix = 0;
};

// Appends the files that a text file names, one a line.
absl::Status AddListFile(const std::filesystem::path& file, Role role, const ListFormat& format,
                         PhotoList& list);

// Changes the role of the first `count` people from kDrawn to kGeneric.
absl::Status MakeFirstPeopleGeneric(size_t count, PhotoList& list);

// Refuses a probe that is in the gallery itself, or whose person is not.
absl::Status CheckProbes(const PhotoList& list);

// The whole of a regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path, size_t limit);

// A name in quotes, with whatever a terminal would act on escaped.
std::string Quoted(const std::string& name);

}  // namespace lintel::eval
