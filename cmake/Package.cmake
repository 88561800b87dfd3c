# Two packages: lintel, and lintel-door, which alone links libraries that are under the GPL. A plain
# install leaves out the components "debian" and "door_debian".
set(debian COMPONENT debian EXCLUDE_FROM_ALL)
install(CODE "set(manifests \"${PROJECT_SOURCE_DIR}/models\")
              set(models \"${PROJECT_BINARY_DIR}/share/lintel/models\")" ${debian})
install(SCRIPT cmake/RequireModels.cmake ${debian})
install(FILES deploy/systemd/lintel.service DESTINATION /lib/systemd/system ${debian})
install(FILES deploy/systemd/lintel.env DESTINATION /etc/default RENAME lintel ${debian})
install(FILES NOTICE DESTINATION share/doc/lintel RENAME copyright ${debian})
# These are compiled into the programs.
foreach(package libcli11-dev libeigen3-dev libjs-chart.js libstb-dev nlohmann-json3-dev node-react-dom)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/lintel/licences RENAME ${package} ${debian})
endforeach()

set(door_debian COMPONENT door_debian EXCLUDE_FROM_ALL)
install(FILES deploy/door/lintel-door.service DESTINATION /lib/systemd/system ${door_debian})
install(FILES deploy/door/doors.conf DESTINATION /etc/lintel-door ${door_debian})
install(FILES NOTICE DESTINATION share/doc/lintel-door RENAME copyright ${door_debian})
install(FILES LICENSE DESTINATION share/lintel-door/licences ${door_debian})
install(FILES "${LINTEL_DEPS}/libosdp/LICENSE" DESTINATION share/lintel-door/licences RENAME libosdp
  ${door_debian})
foreach(package libcli11-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/lintel-door/licences
    RENAME ${package} ${door_debian})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME lintel)
set(CPACK_PACKAGE_CONTACT "Lintel's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "face recognition for doors, from one photo a person")
set(CPACK_COMPONENTS_ALL common programs debian door door_debian)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
if(CMAKE_CROSSCOMPILING)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
else()
  # dpkg-shlibdeps cannot read cross-built programs, so tools/package/arm64.sh copies these Depends.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(scripts conffiles postinst prerm)

foreach(component COMMON PROGRAMS DEBIAN)
  set(CPACK_COMPONENT_${component}_GROUP server)
endforeach()
set(CPACK_DEBIAN_SERVER_PACKAGE_NAME lintel)
set(CPACK_DEBIAN_SERVER_DESCRIPTION
  "The gRPC server with its models and systemd unit, and the commands\nlintel and lintel-eval.")
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
list(TRANSFORM scripts PREPEND "${PROJECT_SOURCE_DIR}/deploy/debian/"
  OUTPUT_VARIABLE CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA)

foreach(component DOOR DOOR_DEBIAN)
  set(CPACK_COMPONENT_${component}_GROUP agent)
endforeach()
set(CPACK_DEBIAN_AGENT_PACKAGE_NAME lintel-door)
set(CPACK_DEBIAN_AGENT_DESCRIPTION
  "The agent between a door's camera and its lock. It links Debian's\nFFmpeg libraries, so the program as a whole is under the GPL, version 3.")
set(CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS "ca-certificates, passwd")
list(TRANSFORM scripts PREPEND "${PROJECT_SOURCE_DIR}/deploy/door/debian/"
  OUTPUT_VARIABLE CPACK_DEBIAN_AGENT_PACKAGE_CONTROL_EXTRA)
include(CPack)
