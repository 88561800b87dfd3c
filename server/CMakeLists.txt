find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Libevent REQUIRED IMPORTED_TARGET libevent libevent_openssl libevent_pthreads)
pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)

# gRPC's standard services.
add_library(lintel_standard_protos STATIC)
foreach(proto grpc_health/v1/health grpc_reflection/v1alpha/reflection)
  add_custom_command(
    OUTPUT ${proto}.pb.cc ${proto}.pb.h
    COMMAND protobuf::protoc "--descriptor_set_in=${LINTEL_DEPS}/grpc/standard.binpb" --cpp_out=.
            ${proto}.proto)
  target_sources(lintel_standard_protos PRIVATE ${proto}.pb.cc)
endforeach()
set_target_properties(lintel_standard_protos PROPERTIES UNITY_BUILD OFF)
target_include_directories(lintel_standard_protos SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(lintel_standard_protos PUBLIC protobuf::libprotobuf)

# The API's descriptors, from which the console's types and the OpenAPI document are made.
find_program(LINTEL_SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED
  DOC "The Python that has Debian's python3-protobuf")
file(GLOB protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/lintel/v1/*.proto")
set(api_descriptors "${CMAKE_CURRENT_BINARY_DIR}/api.binpb")
add_custom_command(
  OUTPUT "${api_descriptors}"
  COMMAND protobuf::protoc "-I${PROJECT_SOURCE_DIR}/proto" --include_source_info
          "--descriptor_set_out=${api_descriptors}" ${protos}
  DEPENDS ${protos})
add_custom_target(lintel_api_descriptors DEPENDS "${api_descriptors}")

add_subdirectory(api)
add_subdirectory(console)
add_subdirectory(http)
add_subdirectory(net)
add_subdirectory(status)

lintel_library(lintel_certificates SOURCES runtime/certificates.cc DEPS lintel_base OpenSSL::SSL)

lintel_library(lintel_grpc
  SOURCES grpc/credentials.cc grpc/grpc_port.cc grpc/grpc_transport.cc grpc/health.cc
          grpc/messages.cc grpc/reflection.cc grpc/tokenless.cc
  DEPS lintel_api lintel_certificates lintel_net lintel_standard_protos gRPC::grpc++)

lintel_program(lintel-server
  SOURCES listeners.cc main.cc options.cc runtime/chores.cc
          runtime/cpu_check.cc serve.cc server_chores.cc
  DEPS lintel_grpc lintel_http lintel_status_port absl::synchronization CLI11::CLI11 opencv_core
       PkgConfig::Systemd)

# They are not hot, and are slow to compile.
target_compile_options(lintel_grpc PRIVATE -O1)
target_compile_options(lintel-server PRIVATE -O1)
