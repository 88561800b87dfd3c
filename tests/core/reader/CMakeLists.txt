lintel_test(reader_test
  SOURCES live_probe_test.cc model_library_test.cc reader_test.cc
  DEPS lintel_reader nlohmann_json::nlohmann_json PkgConfig::Sodium)
