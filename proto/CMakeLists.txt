# Debian's Protobuf has no config file, so this is module mode.
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
set(LINTEL_GRPC_PLUGIN "$<TARGET_FILE:gRPC::grpc_cpp_plugin>" CACHE STRING
  "protoc's plugin for gRPC. A cross build needs one that runs on this machine.")

set(protos admin_service audit decision door face_service import resources sheet)
list(TRANSFORM protos PREPEND "lintel/v1/")
list(TRANSFORM protos APPEND ".proto" OUTPUT_VARIABLE inputs)
list(TRANSFORM protos APPEND ".pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM protos APPEND ".pb.h" OUTPUT_VARIABLE headers)
list(APPEND sources lintel/v1/admin_service.grpc.pb.cc lintel/v1/face_service.grpc.pb.cc)
list(APPEND headers lintel/v1/admin_service.grpc.pb.h lintel/v1/face_service.grpc.pb.h)

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc -I. "--cpp_out=${CMAKE_CURRENT_BINARY_DIR}" "--grpc_out=${CMAKE_CURRENT_BINARY_DIR}"
          "--plugin=protoc-gen-grpc=${LINTEL_GRPC_PLUGIN}" ${inputs}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS ${inputs})
add_custom_target(lintel_generate DEPENDS ${sources})

function(lintel_generated_library target pattern)
  list(FILTER sources INCLUDE REGEX "${pattern}")
  add_library(${target} STATIC ${sources})
  add_dependencies(${target} lintel_generate)
  # Generated files repeat file-scope names, and gain little from more optimisation.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${target} PRIVATE -O1)
  # The client may become part of somebody's shared library.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>")
endfunction()

lintel_generated_library(lintel_proto "/[a-z_]+\\.pb\\.cc$")
target_link_libraries(lintel_proto PUBLIC protobuf::libprotobuf)
lintel_generated_library(lintel_stubs "\\.grpc\\.pb\\.cc$")
target_link_libraries(lintel_stubs PUBLIC lintel_proto gRPC::grpc++)
