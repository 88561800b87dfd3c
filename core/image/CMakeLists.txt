pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET GLOBAL libjpeg spng libwebp libde265)

lintel_library(lintel_image
  SOURCES bmp.cc decode.cc encode.cc heic.cc heif_file.cc hevc.cc jpeg.cc orientation.cc pgm.cc
          pixels.cc png.cc raw.cc refusal.cc webp.cc
  DEPS lintel_base opencv_core opencv_imgproc PkgConfig::Codecs)
# stb_image reads palette entries that a BMP never set: they must not be old stack contents.
target_compile_options(lintel_image PRIVATE -ftrivial-auto-var-init=zero)
