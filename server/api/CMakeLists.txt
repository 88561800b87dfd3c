# Free of gRPC and Protobuf, so that ThreadSanitizer and the fuzzers can run it.
lintel_library(lintel_server_parts
  SOURCES paging.cc rate_limiter.cc ../runtime/byte_budget.cc ../runtime/fair_queue.cc
          ../runtime/worker_pool.cc
  DEPS lintel_base Threads::Threads)

find_package(ZLIB REQUIRED)

# Knows no transport.
lintel_library(lintel_api
  SOURCES audit_handlers.cc call.cc convert.cc door_handlers.cc door_rules_handlers.cc
          enrolment_handlers.cc gallery_handlers.cc identify_stream.cc
          import_handlers.cc open_streams.cc people_handlers.cc refused_frame_handlers.cc
          refused_frames.cc request_call.cc routes.cc runtime.cc sheet_handlers.cc
          site_handlers.cc token_handlers.cc upload_turns.cc wire.cc
          ../runtime/log.cc ../runtime/metrics.cc
  DEPS lintel_door lintel_people lintel_proto lintel_server_parts lintel_sheet gRPC::gpr
       nlohmann_json::nlohmann_json prometheus-cpp::core spdlog::spdlog ZLIB::ZLIB)
target_compile_definitions(lintel_api PUBLIC LINTEL_VERSION="${PROJECT_VERSION}")
# It is not hot, and is slow to compile.
target_compile_options(lintel_api PRIVATE -O1)
