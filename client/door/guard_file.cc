#include "client/door/guard_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>

#include "core/base/files.h"

namespace lintel::door {
namespace {

namespace fs = std::filesystem;

constexpr Span kSaveInterval = std::chrono::seconds(1);

std::string HashText(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

// Makes this user's folder under /tmp. Checks its owner and mode, since another user could have
// made it first and put a symbolic link in it.
absl::StatusOr<fs::path> OwnTemporaryFolder() {
  std::error_code error;
  fs::path folder = fs::temp_directory_path(error) / fmt::format("lintel-door-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat facts{};
  if (lstat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() &&
      (facts.st_mode & ~S_ISGID) == (S_IFDIR | S_IRWXU)) {
    return folder;
  }
  return absl::FailedPreconditionError(fmt::format(
      "{} cannot be made, or is not this user's alone. Give a state-dir.", folder.string()));
}

}  // namespace

absl::StatusOr<GuardFile> GuardFile::Open(const DoorConfig& door) {
  GuardFile file;
  if (door.camera.kind == Source::Kind::kFile) return file;
  fs::path folder = door.state_dir;
  if (folder.empty()) {
    ASSIGN_OR_RETURN(folder, OwnTemporaryFolder());
  }
  RETURN_IF_ERROR(MakeFolder(folder));
  if (access(folder.c_str(), W_OK) != 0) return FileError("write in the state-dir", folder);
  // The door's name alone is not unique: two agents may share both it and the folder.
  const std::string token_file = fs::absolute(door.token_file);
  file.path_ = folder / ("served-" + HashText(door.name + token_file + door.camera.location));
  return file;
}

std::string GuardFile::Pseudonym(const std::string& person_id) const {
  return HashText(path_.filename().string() + person_id);
}

void GuardFile::Restore(UnlockGuard& guard) {
  std::error_code missing;
  const fs::file_time_type seen = fs::last_write_time(path_, missing);
  std::string person;
  if (missing || !(std::ifstream(path_) >> person)) return;
  // The wall clock may have been set back.
  const Span age = std::max<Span>(fs::file_time_type::clock::now() - seen, Span::zero());
  guard.Resume(person, Clock::now() - age);
  saved_ = person;
}

absl::Status GuardFile::Save(const UnlockGuard& guard) {
  const bool changed = guard.last_matched() != saved_;
  if (path_.empty() || (!changed && (!saved_ || Clock::now() - saved_at_ < kSaveInterval))) {
    return absl::OkStatus();
  }
  saved_ = guard.last_matched();
  saved_at_ = Clock::now();
  std::error_code ignored;
  if (!saved_) {
    fs::remove(path_, ignored);
  } else if (!changed) {
    fs::last_write_time(path_, fs::file_time_type::clock::now(), ignored);
  } else if (!(std::ofstream(path_) << *saved_ << std::flush)) {
    // No fsync: an unlock must not wait for a disk, and a power cut outlasts the guard's 30
    // seconds.
    return FileError("write", path_);
  }
  return absl::OkStatus();
}

}  // namespace lintel::door
