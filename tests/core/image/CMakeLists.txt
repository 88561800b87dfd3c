lintel_test(image_test SOURCES samples_test.cc DEPS lintel_image)
