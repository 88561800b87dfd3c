# The component "client": the library, its headers and find_package(Lintel).
include(CMakePackageConfigHelpers)

install(TARGETS lintel_client lintel_proto lintel_stubs EXPORT Lintel
  ARCHIVE DESTINATION lib COMPONENT client
  PUBLIC_HEADER DESTINATION include/lintel/client COMPONENT client
  INCLUDES DESTINATION include)
install(DIRECTORY "${PROJECT_BINARY_DIR}/proto/lintel" DESTINATION include COMPONENT client
  FILES_MATCHING PATTERN "*.h")

install(EXPORT Lintel NAMESPACE Lintel:: FILE LintelTargets.cmake DESTINATION lib/cmake/Lintel COMPONENT client)
# The library follows the API, lintel.v1, so a project that asks for 1.0 builds with this one.
write_basic_package_version_file(LintelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/LintelConfig.cmake "${PROJECT_BINARY_DIR}/LintelConfigVersion.cmake"
  DESTINATION lib/cmake/Lintel COMPONENT client)

# The component "common".
install(DIRECTORY proto/lintel DESTINATION share/lintel/proto COMPONENT common)
# Not in share/doc, which slim container images leave out.
install(FILES LICENSE NOTICE DESTINATION share/lintel/licences COMPONENT common)
