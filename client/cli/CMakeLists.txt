find_package(ICU REQUIRED COMPONENTS uc)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(Spng REQUIRED IMPORTED_TARGET spng)

lintel_library(lintel_cli
  SOURCES admin_commands.cc annotate.cc bench_command.cc command.cc dates.cc describe.cc
          door_commands.cc files.cc gallery_commands.cc person_commands.cc run.cc session.cc text.cc
          import/columns.cc import/details.cc import/entry_reader.cc import/folder.cc import/import_command.cc
          import/importer.cc import/sheet.cc import/table.cc
  DEPS lintel_client lintel_image CLI11::CLI11 ICU::uc PkgConfig::Sodium PkgConfig::Spng ${CSV_LIBRARY})
target_compile_options(lintel_cli PRIVATE -O1)
target_compile_definitions(lintel_cli PRIVATE LINTEL_VERSION="${PROJECT_VERSION}")

lintel_program(lintel SOURCES main.cc DEPS lintel_cli)
