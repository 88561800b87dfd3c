# Somebody else's project: it uses an installed Lintel if there is one, and otherwise fetches it.
cmake_minimum_required(VERSION 3.25)
project(Door LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Lintel GIT_REPOSITORY "${LINTEL_URL}" GIT_TAG "${LINTEL_TAG}" FIND_PACKAGE_ARGS 1.0)
FetchContent_MakeAvailable(Lintel)

# A shared library, as a terminal's plug-in would be.
add_library(identify SHARED identify.cc)
target_include_directories(identify PRIVATE .)
target_link_libraries(identify PRIVATE Lintel::client)

add_executable(door main.cc)
target_link_libraries(door PRIVATE identify)
