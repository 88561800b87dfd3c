#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace lintel {

// FAILED_PRECONDITION, naming the file and errno's cause. `verb` is as in "cannot read".
absl::Status FileError(std::string_view verb, const std::filesystem::path& path);

// Makes the folder and its parents, unless they exist.
absl::Status MakeFolder(const std::filesystem::path& path);

// For keys, tokens and certificates: refuses a file over 1 MiB.
absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path);

// Only the owner can read the file. After a crash it holds either the old or the new contents.
absl::Status WritePrivateFile(const std::filesystem::path& path, std::string_view contents);

// A rename that is on disk when it returns.
absl::Status RenameDurably(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace lintel
