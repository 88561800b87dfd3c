#!/usr/bin/env bash
# Gathers the packages and the wheel in build/release, builds the images from them, and runs each away
# from the checkout. `make release` runs it, as root.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/main_job.sh
source tools/package/main_job.sh
[[ -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]] ||
  fail "this machine does not run ARM64 programs. Run \`systemctl restart systemd-binfmt\`."

rm -rf "$release"
mkdir "$release"
cp build/lintel{,-door}_"$version"_{amd64,arm64}.deb "build/lintel-$version-py3-none-any.whl" "$release"
for architecture in amd64 arm64; do
  tools/package/images.sh $architecture
done

tools/package/check_deb.sh
tools/package/check_image.sh
tools/package/check_fetch.sh
(cd "$release" && sha256sum -- lintel* > SHA256SUMS)
echo "Release $version is in $release."
