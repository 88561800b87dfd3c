lintel_library(lintel_quad_tree
  SOURCES ensemble.cc quad_tree.cc random_quad_tree.cc subspace.cc
  DEPS lintel_wide_lra)
