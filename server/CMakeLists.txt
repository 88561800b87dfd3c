find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Libevent REQUIRED IMPORTED_TARGET libevent libevent_openssl libevent_pthreads)

# Reflection can describe the health service only if its descriptor is linked in.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
add_custom_command(
  OUTPUT grpc/health/v1/health.pb.cc grpc/health/v1/health.pb.h
  COMMAND protobuf::protoc "-I${GRPC_PROTO_DIR}" --cpp_out=. grpc/health/v1/health.proto)
add_library(lintel_health_proto OBJECT grpc/health/v1/health.pb.cc)
set_target_properties(lintel_health_proto PROPERTIES UNITY_BUILD OFF)
target_include_directories(lintel_health_proto SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(lintel_health_proto PUBLIC protobuf::libprotobuf)

# Free of gRPC, so that ThreadSanitizer and the fuzzers can run it.
lintel_library(lintel_server_parts
  SOURCES certificates.cc paging.cc rate_limiter.cc worker_pool.cc
  DEPS lintel_base OpenSSL::SSL Threads::Threads)

lintel_library(lintel_rpc
  SOURCES audit_handlers.cc call.cc convert.cc door_handlers.cc gallery_handlers.cc identify_stream.cc
          log.cc metrics.cc people_handlers.cc request_call.cc routes.cc runtime.cc site_handlers.cc
  DEPS lintel_engine lintel_proto lintel_server_parts gRPC::grpc++ nlohmann_json::nlohmann_json
       prometheus-cpp::core spdlog::spdlog)
target_compile_definitions(lintel_rpc PUBLIC LINTEL_VERSION="${PROJECT_VERSION}")

lintel_program(lintel-server
  SOURCES address.cc chores.cc listeners.cc main.cc options.cc serve.cc status_port.cc
  DEPS lintel_health_proto lintel_rpc absl::synchronization CLI11::CLI11 gRPC::grpc++_reflection opencv_core
       PkgConfig::Libevent)

# Neither is hot, and both are slow to compile.
target_compile_options(lintel_rpc PRIVATE -O1)
target_compile_options(lintel-server PRIVATE -O1)
