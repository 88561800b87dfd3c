find_library(CSV_LIBRARY csv REQUIRED)
find_package(EXPAT REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET GLOBAL libzip)

# Also used by lintel-door, for its config file.
lintel_library(lintel_text SOURCES text.cc DEPS lintel_base ICU::uc)

# Shared by `lintel import` and the RPC ReadSheet, so it opens no file and words nothing for flags.
lintel_library(lintel_sheet
  SOURCES columns.cc dates.cc entry_reader.cc file_list.cc folder.cc sheet.cc table.cc
          workbook.cc xml.cc
  DEPS lintel_base lintel_proto lintel_text EXPAT::EXPAT ICU::uc PkgConfig::Zip ${CSV_LIBRARY})
target_compile_options(lintel_sheet PRIVATE -O1)
