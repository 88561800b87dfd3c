lintel_library(lintel_base SOURCES error.cc DEPS absl::status absl::statusor absl::strings absl::cord fmt::fmt)
