#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace lintel::cli {

// Also reads pipes. Errors name the file.
absl::StatusOr<std::string> ReadBytes(const std::filesystem::path& path, size_t max_bytes);

// Within the server's limit for an image.
absl::StatusOr<std::string> ReadPhoto(const std::filesystem::path& path);

// A file that only its owner can read, and that gets its name only once it is whole and on disk.
class WholeFile {
 public:
  explicit WholeFile(std::filesystem::path path) : path_(std::move(path)) {}
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  // Removes what was not committed.
  ~WholeFile();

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
