lintel_library(lintel_base
  SOURCES error.cc files.cc time.cc
  DEPS absl::cord absl::status absl::statusor absl::strings absl::time fmt::fmt)
