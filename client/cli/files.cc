#include "client/cli/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/image/image_source.h"

namespace lintel::cli {
namespace {

std::string LastSystemError() { return std::generic_category().message(errno); }

}  // namespace

absl::StatusOr<std::string> ReadBytes(const std::filesystem::path& path, size_t max_bytes) {
  const auto cannot_read = [&](const std::string& why) {
    return InvalidArgument("CANNOT_READ", fmt::format("Cannot read {}: {}.", path.string(), why));
  };
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return cannot_read(LastSystemError());
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(descriptor, block.data(), block.size())) {
    if (count < 0) return cannot_read(LastSystemError());
    if (bytes.size() + count > max_bytes) {
      return cannot_read(fmt::format("it is over the limit of {} bytes", max_bytes));
    }
    bytes.append(block.data(), count);
  }
  return bytes;
}

absl::StatusOr<std::string> ReadPhoto(const std::filesystem::path& path) {
  return ReadBytes(path, kMaxImageBytes);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(partial_path_.c_str());  // Gone already if it was committed.
}

absl::Status AtomicFile::Open() {
  std::error_code absent;
  // Renaming onto /dev/stdout would replace the link itself.
  if (const auto status = std::filesystem::symlink_status(path_, absent);
      exists(status) && !is_regular_file(status)) {
    return InvalidArgument(
        "FILE_ERROR",
        fmt::format("{} is a folder, link or device. Name a plain file.", path_.string()));
  }
  partial_path_ = path_.string() + ".partial-XXXXXX";
  descriptor_ = mkostemp(partial_path_.data(), O_CLOEXEC);
  return descriptor_ < 0 ? FileError("write", path_) : absl::OkStatus();
}

absl::Status AtomicFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) return FileError("write", path_);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status AtomicFile::Commit() {
  if (fsync(descriptor_) != 0) return FileError("write", path_);
  return RenameDurably(partial_path_, path_);
}

}  // namespace lintel::cli
