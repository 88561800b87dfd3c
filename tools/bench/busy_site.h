#pragma once

#include <cstddef>
#include <filesystem>

namespace lintel::bench {

// Makes a data folder with people who have cards and labels, 200 doors, and the decisions of the
// last 30 days. The door "door-007" has a bad camera, and the person "000042" is often refused.
void MakeBusySite(const std::filesystem::path& folder, size_t people, size_t events);

}  // namespace lintel::bench
