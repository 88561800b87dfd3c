find_package(Boost CONFIG REQUIRED)

add_custom_command(
  OUTPUT openapi.inc
  COMMAND "${LINTEL_SYSTEM_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/openapi.py" "${api_descriptors}"
          "${PROJECT_VERSION}" openapi.inc
  DEPENDS openapi.py lintel_api_descriptors "${api_descriptors}")

lintel_library(lintel_http
  SOURCES client_socket.cc connect.cc errors.cc exchange.cc http_port.cc http_transport.cc
          json_request.cc request_body.cc router.cc tls.cc
          "${CMAKE_CURRENT_BINARY_DIR}/openapi.inc"
  DEPS lintel_api lintel_certificates lintel_console lintel_net Boost::headers PkgConfig::Libevent)
target_include_directories(lintel_http PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# It is not hot, and is slow to compile.
target_compile_options(lintel_http PRIVATE -O1)
