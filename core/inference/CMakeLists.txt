file(GLOB openvino_in_deps "${LINTEL_DEPS}/venv/lib/python3*/site-packages/openvino/cmake")
find_package(OpenVINO CONFIG QUIET GLOBAL COMPONENTS Runtime HINTS ${openvino_in_deps})
if(NOT OpenVINO_FOUND)
  message(FATAL_ERROR "OpenVINO is not in ${LINTEL_DEPS}. Run `make deps`, or set OpenVINO_DIR.")
endif()
# OpenVINO and Debian's OpenCV each bring a libtbb.so.12. Linking the newer one by its path makes it
# the one that is loaded.
find_package(TBB CONFIG REQUIRED GLOBAL HINTS "${OpenVINO_DIR}")

lintel_library(lintel_inference
  SOURCES join_heads.cc manifest.cc network.cc
  DEPS lintel_base opencv_core)
target_link_libraries(lintel_inference PRIVATE
  nlohmann_json::nlohmann_json openvino::runtime TBB::tbb PkgConfig::Sodium)
