# The component "programs". They find their libraries and models by relative paths, so the installed
# tree may be moved.
#
# The build tree has the same shape. To rewrite the search path on installing, CMake would pad it with
# an empty entry, and the built programs would then load libraries from the current folder.
set_target_properties(lintel-server lintel-eval PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/lintel" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS lintel-server lintel lintel-eval DESTINATION bin COMPONENT programs)
# A component of its own, since it links libraries that are under the GPL.
install(TARGETS lintel-door DESTINATION bin COMPONENT door)

# Of OpenVINO, what runs IR and ONNX files on a CPU.
get_target_property(runtime openvino::runtime LOCATION)
cmake_path(GET runtime PARENT_PATH openvino_libs)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
file(CREATE_LINK "${openvino_libs}" "${PROJECT_BINARY_DIR}/lib/lintel" SYMBOLIC)
install(DIRECTORY "${openvino_libs}/" DESTINATION lib/lintel COMPONENT programs FILES_MATCHING
  REGEX "/libopenvino(_intel_cpu_plugin|_arm_cpu_plugin|_ir_frontend|_onnx_frontend)?\\.so"
  REGEX "/lib(tbb|tbbmalloc|tbbbind_2_5|hwloc)\\.so")
file(GLOB_RECURSE openvino_licences "${openvino_libs}/../../openvino-*.dist-info/licenses/*")
install(FILES ${openvino_licences} DESTINATION share/lintel/licences/openvino COMPONENT programs)

# The server reads the graphs that set-up made from the makers' files, and never those files.
install(DIRECTORY "${PROJECT_BINARY_DIR}/share/lintel/models" DESTINATION share/lintel OPTIONAL
  COMPONENT programs PATTERN "*.pth" EXCLUDE PATTERN "*.espdl" EXCLUDE)
install(FILES deploy/prometheus/alerts.yml deploy/prometheus/door_alerts.yml deploy/grafana/lintel.json
  DESTINATION share/lintel/monitoring COMPONENT programs)
