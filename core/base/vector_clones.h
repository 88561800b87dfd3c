#pragma once

#include <cstddef>

namespace lintel {
inline constexpr size_t kCacheLine = 64;
}

// Has GCC compile a function once for each generation of x86-64 and pick one as the program loads.
// ThreadSanitizer is not ready that early, so its build has only the plain version.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define LINTEL_VECTOR_CLONES [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define LINTEL_VECTOR_CLONES
#endif
