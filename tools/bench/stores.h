#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>

#include "core/site/person.h"

namespace lintel::bench {

// Makes a data folder whose default gallery holds generated people, written through the engine.
// `describe` may change each person's id and details.
using Describer = std::function<void(size_t index, Person&)>;
void FillStore(const std::filesystem::path& folder, size_t people, const Describer& describe = {});

// Adds decisions to the folder's audit log that are a year old, and so are purged at the next
// start.
void AddOldEvents(const std::filesystem::path& folder, size_t events);

// The seconds that it takes to read and decrypt every record, and do nothing with them.
double TimeReading(const std::filesystem::path& folder);

}  // namespace lintel::bench
