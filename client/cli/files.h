#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace lintel::cli {

// Reads a whole file or pipe. Fails beyond `max_bytes`. Errors name the file.
absl::StatusOr<std::string> ReadBytes(const std::filesystem::path& path, size_t max_bytes);

// ReadBytes, with the server's size limit for an image.
absl::StatusOr<std::string> ReadPhoto(const std::filesystem::path& path);

// Writes a temporary file, which only its owner can read, and renames it to `path` on Commit().
// After a crash, `path` has its old contents or all of the new.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path) : path_(std::move(path)) {}
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  // Removes the temporary file, unless it was committed.
  ~AtomicFile();

  absl::Status Open();
  absl::Status Append(std::string_view bytes);
  // Replaces any file of that name.
  absl::Status Commit();

 private:
  std::filesystem::path path_;
  std::string partial_path_;
  int descriptor_ = -1;
};

}  // namespace lintel::cli
