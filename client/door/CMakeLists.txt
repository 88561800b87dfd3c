find_package(ICU REQUIRED COMPONENTS uc)
find_package(JPEG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(Inih REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(Libav REQUIRED IMPORTED_TARGET libavcodec libavdevice libavformat libavutil libswscale)
pkg_check_modules(LibeventHttp REQUIRED IMPORTED_TARGET libevent libevent_pthreads)

add_subdirectory(locks)

# The rules of time and motion, which need no camera to be tested.
lintel_library(lintel_door_logic SOURCES motion.cc unlock_guard.cc video/capture_clock.cc)

# Debian builds libav under the GPL. No other program may link this.
lintel_library(lintel_door_video
  SOURCES video/camera.cc video/decoder.cc video/demuxer.cc video/picture.cc
  DEPS lintel_base lintel_door_logic JPEG::JPEG PkgConfig::Libav Threads::Threads)

lintel_library(lintel_door_config
  SOURCES config.cc config_file.cc ../cli/text.cc ../../core/sheet/text.cc
  DEPS lintel_base lintel_locks ICU::uc PkgConfig::Inih)

lintel_library(lintel_door_link SOURCES server_link.cc DEPS lintel_client lintel_door_config)

lintel_library(lintel_door_agent
  SOURCES agent.cc check.cc guard_file.cc log.cc monitor.cc run_doors.cc status_page.cc unlocker.cc
  DEPS lintel_door_link lintel_door_video prometheus-cpp::core PkgConfig::LibeventHttp)

lintel_program(lintel-door SOURCES main.cc DEPS lintel_door_agent CLI11::CLI11)
target_compile_definitions(lintel-door PRIVATE LINTEL_VERSION="${PROJECT_VERSION}")

# They are not hot, and are slow to compile.
foreach(target lintel_door_config lintel_door_link lintel_door_agent lintel-door)
  target_compile_options(${target} PRIVATE -O1)
endforeach()
