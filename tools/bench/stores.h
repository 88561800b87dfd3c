#pragma once

#include <cstddef>
#include <filesystem>

namespace lintel::bench {

// Makes a data folder whose default gallery holds generated people, through the one write path.
void FillStore(const std::filesystem::path& folder, size_t people);

// The seconds that it takes to read and decrypt every record, and do nothing with them.
double TimeReading(const std::filesystem::path& folder);

}  // namespace lintel::bench
