# Programs that only call a server link this, so it takes nothing from core/.
lintel_library(lintel_client
  SOURCES client.cc connection.cc options.cc status.cc
  DEPS lintel_stubs absl::random_random absl::status absl::statusor absl::strings absl::time)
target_compile_options(lintel_client PRIVATE -O1)
target_compile_features(lintel_client PUBLIC cxx_std_20)
set_target_properties(lintel_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)
add_library(Lintel::client ALIAS lintel_client)

# Other projects include <lintel/client/client.h>, whether Lintel is installed or built with them.
set(include_dir "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${include_dir}/lintel/client")
foreach(header client.h options.h status.h)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${header}" "${include_dir}/lintel/client/${header}" SYMBOLIC)
  set_property(TARGET lintel_client APPEND PROPERTY PUBLIC_HEADER "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
endforeach()
target_include_directories(lintel_client SYSTEM INTERFACE "$<BUILD_INTERFACE:${include_dir}>")

if(LINTEL_SERVER)
  add_subdirectory(text)
endif()
