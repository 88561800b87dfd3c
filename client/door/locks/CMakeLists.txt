find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
pkg_check_modules(Mosquitto REQUIRED IMPORTED_TARGET libmosquitto)

set(osdp "${LINTEL_DEPS}/libosdp")
if(NOT EXISTS "${osdp}/include/osdp.h")
  message(FATAL_ERROR "LibOSDP is not in ${LINTEL_DEPS}. Run `make deps`.")
endif()
set(osdp_sources
  src/osdp_bio.c src/osdp_common.c src/osdp_cp.c src/osdp_file.c src/osdp_metrics.c
  src/osdp_multipart.c src/osdp_pd.c src/osdp_phy.c src/osdp_piv.c src/osdp_sc.c src/osdp_trs.c
  src/crypto/tinyaes.c src/crypto/tinyaes_src.c utils/src/crc16.c utils/src/disjoint_set.c
  utils/src/list.c utils/src/logger.c utils/src/queue.c utils/src/utils.c)
list(TRANSFORM osdp_sources PREPEND "${osdp}/")
add_library(libosdp STATIC ${osdp_sources})
target_include_directories(libosdp SYSTEM PUBLIC "${osdp}/include" PRIVATE "${osdp}/utils/include")
target_compile_options(libosdp PRIVATE -O1 -w)
set_target_properties(libosdp PROPERTIES
  PREFIX "" UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

lintel_library(lintel_locks
  SOURCES card_format.cc event_text.cc http_client.cc http_relay.cc lock.cc mqtt_lock.cc
          mqtt_session.cc osdp_reader.cc osdp_session.cc relay_presets.cc serial_port.cc
          settings.cc url.cc webhook.cc
  DEPS absl::status absl::statusor absl::time)
target_link_libraries(lintel_locks PRIVATE
  libosdp lintel_base lintel_text CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto
  PkgConfig::Mosquitto PkgConfig::Sodium Threads::Threads)
target_compile_options(lintel_locks PRIVATE -O1)
