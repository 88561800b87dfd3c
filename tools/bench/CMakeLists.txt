find_package(benchmark CONFIG REQUIRED)

# opencv_face holds LBPH, the peer of the LBP search.
lintel_program(lintel-benchmarks
  SOURCES busy_site.cc gallery.cc inputs.cc kernels.cc main.cc stages.cc stores.cc
  DEPS lintel_classic_features lintel_door lintel_people benchmark::benchmark opencv_face)
target_compile_options(lintel-benchmarks PRIVATE -O2)

# The tests' encoders write its pictures.
if(LINTEL_TESTS)
  lintel_program(lintel-image-memory SOURCES image_memory.cc DEPS lintel_test_encoders)
endif()
