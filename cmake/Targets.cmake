# Each takes a target name, SOURCES and DEPS.

function(_lintel_configure target scope)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;DEPS")
  target_sources(${target} PRIVATE ${arg_SOURCES})
  target_link_libraries(${target} ${scope} ${arg_DEPS})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
endfunction()

function(lintel_library target)
  add_library(${target} STATIC)
  _lintel_configure(${target} PUBLIC ${ARGN})
endfunction()

function(lintel_program target)
  add_executable(${target})
  _lintel_configure(${target} PRIVATE ${ARGN})
endfunction()

# One program a folder. Test bodies are not worth the optimiser's time.
function(lintel_test target)
  lintel_program(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE lintel_test_support)
  target_compile_options(${target} PRIVATE -Og)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
endfunction()

# Outside the fuzz preset a fuzz target is compiled but not linked, so that it cannot rot.
function(lintel_fuzzer target)
  if(LINTEL_FUZZ)
    lintel_program(${target} ${ARGN})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    lintel_library(${target} ${ARGN})
  endif()
endfunction()
