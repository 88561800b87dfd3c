# Builds for ARM64 on another machine, against what tools/setup/arm64.sh has unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET arm64 NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../.deps/arm64")
set(libraries "${arm64}/root/usr/lib/aarch64-linux-gnu")
set(CMAKE_SYSROOT "${arm64}/root")
set(CMAKE_FIND_ROOT_PATH "${arm64}/python")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} "${libraries}/pkgconfig:${arm64}/root/usr/share/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
set(OpenVINO_DIR "${arm64}/python/openvino/cmake" CACHE PATH "")
set(LINTEL_GRPC_PLUGIN /usr/bin/grpc_cpp_plugin CACHE STRING "")

# The cross compiler finds mold only by its folder.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B/usr/libexec/mold")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64-static -cpu cortex-a72 -L "${CMAKE_SYSROOT}")
