lintel_fuzzer(image_fuzzer SOURCES image_fuzzer.cc DEPS lintel_image)
