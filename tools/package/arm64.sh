#!/usr/bin/env bash
# Builds the two ARM64 packages into build/, on an x86-64 machine where `make debs` has run.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/setup/arm64.sh
cmake --preset arm64 -DLINTEL_TESTS=ON > /dev/null
cmake --build build-arm64 --target lintel-server lintel lintel-door lintel-eval narrow_lra_test
# The NEON kernel against its plain twin, in an emulator.
ctest --test-dir build-arm64 --output-on-failure --no-tests=error -R narrow_lra_test
mkdir -p build-arm64/share/lintel
cp -a build/share/lintel/models build-arm64/share/lintel

# Debian's libraries have the same names and versions on both machines.
version=$(build/bin/lintel-server --version)
depends() { dpkg-deb --field "build/$1_${version}_amd64.deb" Depends; }
cpack --config build-arm64/CPackConfig.cmake -B build-arm64 \
  -D "CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS=$(depends lintel)" \
  -D "CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS=$(depends lintel-door)"
mv build-arm64/*.deb build
