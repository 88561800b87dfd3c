lintel_test(inference_test
  SOURCES network_test.cc
  DEPS lintel_inference nlohmann_json::nlohmann_json PkgConfig::Sodium)
