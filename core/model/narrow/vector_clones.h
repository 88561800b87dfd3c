#pragma once

// Compiles a function once for each generation of x86-64 and picks one when the program loads.
// The loader picks before ThreadSanitizer is ready, so that build has the plain version only.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define LINTEL_VECTOR_CLONES [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define LINTEL_VECTOR_CLONES
#endif
