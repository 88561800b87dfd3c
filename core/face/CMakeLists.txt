lintel_library(lintel_face
  SOURCES align.cc choose.cc close_up.cc finder.cc light.cc liveness.cc quality.cc yunet.cc
  DEPS lintel_base lintel_inference opencv_core opencv_imgproc)
