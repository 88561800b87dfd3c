# Programs that only call a server link this, so it takes nothing from core/.
lintel_library(lintel_client
  SOURCES client.cc connection.cc options.cc status.cc
  DEPS lintel_stubs absl::random_random absl::status absl::statusor absl::strings absl::time)
target_compile_options(lintel_client PRIVATE -O1)
target_compile_features(lintel_client PUBLIC cxx_std_20)

if(TARGET lintel_image)
  add_subdirectory(cli)
endif()
