lintel_library(lintel_classic_features
  SOURCES classic_features.cc gabor.cc lbp.cc
  DEPS lintel_base opencv_core opencv_imgproc)
