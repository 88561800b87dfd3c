find_package(Boost CONFIG REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/lintel/v1/*.proto")
add_custom_command(
  OUTPUT openapi.inc
  COMMAND protobuf::protoc "-I${PROJECT_SOURCE_DIR}/proto" --include_source_info
          --descriptor_set_out=api.binpb ${protos}
  COMMAND "${LINTEL_SYSTEM_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/openapi.py" api.binpb
          "${PROJECT_VERSION}" openapi.inc
  DEPENDS openapi.py ${protos})

lintel_library(lintel_http
  SOURCES client_socket.cc connect.cc errors.cc exchange.cc http_port.cc http_transport.cc
          json_request.cc request_body.cc router.cc status_port.cc tls.cc
          "${CMAKE_CURRENT_BINARY_DIR}/openapi.inc"
  DEPS lintel_api lintel_certificates lintel_console lintel_net Boost::headers PkgConfig::Libevent)
target_include_directories(lintel_http PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# It is not hot, and is slow to compile.
target_compile_options(lintel_http PRIVATE -O1)
