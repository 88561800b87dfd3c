#pragma once

#include <array>
#include <thread>

#include "server/api/runtime.h"
#include "server/listeners.h"

namespace lintel {

// Starts the server's periodic work, which goes on until the threads are destroyed. Both arguments
// must outlive them.
std::array<std::jthread, 4> StartServerChores(Runtime& runtime, const Listeners& listeners);

}  // namespace lintel
