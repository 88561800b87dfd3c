lintel_library(lintel_face
  SOURCES align.cc choose.cc close_up.cc colour.cc finder.cc gates.cc light.cc liveness.cc quality.cc
          surround.cc yunet.cc
  DEPS lintel_base lintel_inference opencv_core opencv_imgproc)
