#!/usr/bin/env bash
# Unpacks the ARM64 builds of the libraries into .deps/arm64, for a cross build. Installing them
# would remove this machine's own. Does nothing when they are there.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=.deps/arm64
root=$folder/root
packages=$(grep -hE -- '-dev$|^protobuf-compiler-grpc$' tools/setup/packages-{build,test}.txt | paste -sd,)
openvino=$(grep '^openvino==' tools/setup/requirements-build.txt)
[[ ! -f $folder/pin.txt || $(< $folder/pin.txt) != "$packages $openvino" ]] || exit 0

rm -rf $folder
mkdir -p $folder
# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" "$release" $root

# No package's script has run, so make the links that those would.
libraries=$root/usr/lib/aarch64-linux-gnu
ln -sr $libraries/{blas/libblas,lapack/liblapack}.so.3 $libraries
# An absolute link would lead to this machine's own files.
find $root -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done

.deps/venv/bin/pip install -q --no-deps --no-compile --only-binary :all: \
  --platform manylinux_2_35_aarch64 --target $folder/python "$openvino"
echo "$packages $openvino" > $folder/pin.txt
