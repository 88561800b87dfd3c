lintel_library(lintel_model SOURCES decision.cc DEPS lintel_base)

add_subdirectory(narrow)
add_subdirectory(wide)
add_subdirectory(quad_tree)
