lintel_library(lintel_narrow_lra
  SOURCES calibration.cc code_block.cc narrow_lra.cc narrow_snapshot.cc outer_products.cc
          ridge_inverse.cc row_table.cc scan.cc unit_vector.cc
  DEPS lintel_model)
target_link_libraries(lintel_narrow_lra PRIVATE absl::btree Eigen3::Eigen fmt::fmt)
# For the "omp simd" hint; see core/model/wide.
target_compile_options(lintel_narrow_lra PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fopenmp-simd>)
