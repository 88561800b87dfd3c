lintel_test(face_test
  SOURCES align_test.cc choose_test.cc colour_test.cc light_test.cc quality_test.cc
          surround_test.cc yunet_test.cc
  DEPS lintel_face)
