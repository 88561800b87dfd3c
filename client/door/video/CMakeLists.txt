find_package(JPEG REQUIRED)
pkg_check_modules(Libav REQUIRED IMPORTED_TARGET libavcodec libavdevice libavformat libavutil libswscale)

# Apart from the rest, so that its test links no libav.
lintel_library(lintel_capture_clock SOURCES capture_clock.cc)

# Debian builds libav under the GPL, so only lintel-door may link this.
lintel_library(lintel_door_video
  SOURCES camera.cc decoder.cc demuxer.cc picture.cc
  DEPS lintel_base lintel_capture_clock JPEG::JPEG PkgConfig::Libav Threads::Threads)
