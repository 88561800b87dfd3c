#include "core/base/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace lintel {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File OpenFile(const std::filesystem::path& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), &std::fclose};
}

}  // namespace

absl::Status FileError(std::string_view verb, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return FailedPrecondition(
      "FILE_ERROR", fmt::format("Cannot {} {}: {}. Check the path, its owner and the free space.",
                                verb, path.string(), cause));
}

absl::Status MakeFolder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  return error ? FileError("make the folder", path) : absl::OkStatus();
}

absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path) {
  const File file = OpenFile(path, "rbe");
  if (!file) return FileError("read", path);
  std::string contents(size_t{1} << 20, '\0');
  contents.resize(std::fread(contents.data(), 1, contents.size(), file.get()));
  if (std::ferror(file.get()) != 0) return FileError("read", path);
  if (std::feof(file.get()) == 0) {
    errno = EFBIG;
    return FileError("read", path);
  }
  return contents;
}

absl::Status WritePrivateFile(const std::filesystem::path& path, std::string_view contents) {
  const std::filesystem::path draft = path.string() + ".new";
  const File file = OpenFile(draft, "wbe");
  if (!file || fchmod(fileno(file.get()), S_IRUSR | S_IWUSR) != 0 ||
      std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    return FileError("write", path);
  }
  return RenameDurably(draft, path);
}

absl::Status RenameDurably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return FileError("write", to);
  const File folder = OpenFile(std::filesystem::absolute(to).parent_path(), "re");
  if (!folder || fsync(fileno(folder.get())) != 0) return FileError("write", to);
  return absl::OkStatus();
}

}  // namespace lintel
