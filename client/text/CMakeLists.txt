find_package(fmt CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

# Shared by `lintel` and `lintel-door`. It is no part of the client library.
lintel_library(lintel_printable SOURCES printable.cc DEPS fmt::fmt ICU::uc)
