find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Inih REQUIRED IMPORTED_TARGET inih)

add_subdirectory(locks)
add_subdirectory(video)

# Motion detection and the one-unlock rule, which are tested without a camera.
lintel_library(lintel_door_logic SOURCES motion.cc unlock_guard.cc)

lintel_library(lintel_door_config
  SOURCES config.cc config_file.cc
  DEPS lintel_base lintel_locks lintel_printable lintel_text PkgConfig::Inih)

lintel_library(lintel_door_link SOURCES server_link.cc DEPS lintel_client lintel_door_config)

lintel_library(lintel_door_agent
  SOURCES agent.cc check.cc guard_file.cc log.cc monitor.cc run_doors.cc status_page.cc unlocker.cc
  DEPS lintel_door_link lintel_door_logic lintel_door_video lintel_printable lintel_status_port
       prometheus-cpp::core)

lintel_program(lintel-door SOURCES main.cc DEPS lintel_door_agent CLI11::CLI11)
target_compile_definitions(lintel-door PRIVATE LINTEL_VERSION="${PROJECT_VERSION}")

# These compile slowly, and take little time to run.
foreach(target lintel_door_config lintel_door_link lintel_door_agent lintel-door)
  target_compile_options(${target} PRIVATE -O1)
endforeach()
