find_package(SQLite3 REQUIRED)

lintel_library(lintel_store
  SOURCES audit_table.cc backup.cc crypto.cc key_ring.cc schema.cc sqlite_database.cc transaction.cc
  DEPS lintel_base absl::cleanup PkgConfig::Sodium SQLite::SQLite3)
