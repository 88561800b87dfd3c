lintel_library(lintel_wide_lra
  SOURCES dot_products.cc gram_inverse.cc wide_lra.cc wide_snapshot.cc
  DEPS lintel_model Eigen3::Eigen)
# Without the "omp simd" hint GCC's dot products are several times slower. Under the sanitizers,
# Clang would warn that it cannot follow it.
target_compile_options(lintel_wide_lra PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fopenmp-simd>)
