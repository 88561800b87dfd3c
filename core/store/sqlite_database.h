#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/store/database.h"

namespace lintel {

// Opens an existing file. Neither opening nor closing writes to it.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& file);

// Makes a new file, which appears only once `fill` has succeeded, in one transaction. So a file
// that exists but holds no store is damaged, and is never taken for a fresh start.
absl::Status CreateSqlite(const std::filesystem::path& file,
                          const std::function<absl::Status(Database&)>& fill);

}  // namespace lintel
