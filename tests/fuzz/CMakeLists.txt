lintel_fuzzer(image_fuzzer SOURCES image_fuzzer.cc DEPS lintel_image)
# Without the rest of the engine, which would take minutes to instrument.
lintel_fuzzer(record_fuzzer SOURCES record_fuzzer.cc ../../core/engine/records.cc DEPS lintel_store)
lintel_fuzzer(page_token_fuzzer SOURCES page_token_fuzzer.cc DEPS lintel_server_parts)
lintel_fuzzer(backup_fuzzer SOURCES backup_fuzzer.cc DEPS lintel_store)
target_compile_definitions(backup_fuzzer PRIVATE LINTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
