pkg_check_modules(Spng REQUIRED IMPORTED_TARGET spng)

lintel_library(lintel_cli
  SOURCES admin_commands.cc annotate.cc audit_commands.cc bench_command.cc command.cc dates.cc
          describe.cc door_rules.cc files.cc gallery_commands.cc generic_commands.cc
          identify_commands.cc person_commands.cc refused_commands.cc replay_command.cc
          rule_commands.cc run.cc session.cc token_commands.cc
          import/import_command.cc import/importer.cc import/report.cc import/roster.cc
  DEPS lintel_client lintel_image lintel_printable lintel_sheet CLI11::CLI11 PkgConfig::Sodium
       PkgConfig::Spng)
target_compile_options(lintel_cli PRIVATE -O1)
target_compile_definitions(lintel_cli PRIVATE LINTEL_VERSION="${PROJECT_VERSION}")

lintel_program(lintel SOURCES main.cc DEPS lintel_cli)
