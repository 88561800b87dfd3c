# The console is bundled from Debian's packages and compiled into the server.
find_program(LINTEL_ESBUILD esbuild REQUIRED)
find_path(LINTEL_NODE_MODULES react-dom/package.json PATHS /usr/share/nodejs REQUIRED
  DOC "The folder with Debian's node-react and node-react-dom")

add_custom_command(
  OUTPUT lintel-api.ts
  COMMAND "${LINTEL_SYSTEM_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/api_types.py" "${api_descriptors}"
          lintel-api.ts
  DEPENDS api_types.py lintel_api_descriptors "${api_descriptors}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
set(bundle "${CMAKE_CURRENT_BINARY_DIR}/console.js" "${CMAKE_CURRENT_BINARY_DIR}/console.css")
add_custom_command(
  OUTPUT ${bundle}
  COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${LINTEL_NODE_MODULES}"
          "${LINTEL_ESBUILD}" "${CMAKE_CURRENT_SOURCE_DIR}/src/main.tsx" --outfile=console.js
          --bundle --minify --target=es2021 --jsx=automatic --log-level=warning
          "--alias:lintel-api=${CMAKE_CURRENT_BINARY_DIR}/lintel-api.ts"
  DEPENDS lintel-api.ts ${sources})

lintel_library(lintel_console SOURCES files.cc ${bundle})
set_target_properties(lintel_console PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(files.cc PROPERTIES OBJECT_DEPENDS
  "${bundle};${CMAKE_CURRENT_SOURCE_DIR}/index.html;${CMAKE_CURRENT_SOURCE_DIR}/icon.svg")
target_compile_definitions(lintel_console PRIVATE
  "LINTEL_CONSOLE_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}\""
  "LINTEL_CONSOLE_BUNDLE=\"${CMAKE_CURRENT_BINARY_DIR}\"")
# ccache cannot see what the assembler includes, and would give back an object with the old pages.
set_target_properties(lintel_console PROPERTIES CXX_COMPILER_LAUNCHER "")
