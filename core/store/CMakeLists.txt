find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

lintel_library(lintel_store
  SOURCES audit_hours.cc audit_table.cc backup.cc change_relay.cc crypto.cc database.cc key_ring.cc
          postgres_connection.cc postgres_database.cc postgres_errors.cc schema.cc sqlite_database.cc
          transaction.cc
  DEPS lintel_base absl::cleanup PkgConfig::Sodium PostgreSQL::PostgreSQL SQLite::SQLite3
       Threads::Threads)
