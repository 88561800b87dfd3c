lintel_library(lintel_wide_lra
  SOURCES dot_products.cc gram_inverse.cc wide_lra.cc wide_snapshot.cc
  DEPS lintel_model Eigen3::Eigen)
target_compile_options(lintel_wide_lra PRIVATE -fopenmp-simd)
