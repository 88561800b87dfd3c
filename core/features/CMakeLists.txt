add_subdirectory(classic)

lintel_library(lintel_features
  SOURCES classic_extractor.cc embedding.cc
  DEPS lintel_classic_features lintel_face lintel_inference)
