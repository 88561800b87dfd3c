lintel_test(face_test
  SOURCES align_test.cc choose_test.cc light_test.cc liveness_test.cc quality_test.cc yunet_test.cc
  DEPS lintel_face)
