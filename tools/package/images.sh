#!/usr/bin/env bash
# Builds the two images for amd64 or arm64 from the packages in build/release, and saves them there.
# It needs no container engine and no registry: the base is made from this machine's Debian release.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/main_job.sh
source tools/package/main_job.sh
architecture=$1
base=localhost/lintel-base:$architecture

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mmdebstrap --quiet --variant=minbase --architectures="$architecture" \
  --dpkgopt='path-exclude=/usr/share/'{locale,man}'/*' "$debian" "$scratch/base.tar"
container=$(buildah from --arch "$architecture" scratch)
buildah add --quiet "$container" "$scratch/base.tar" /
buildah config --arch "$architecture" --env PATH=/usr/sbin:/usr/bin "$container"
buildah commit --quiet --rm "$container" "$base"

build() {
  buildah bud --quiet --pull-never --arch "$architecture" --build-arg "BASE=$base" \
    --build-context "packages=$release" --file "$2" --tag "$1:$version" .
  buildah push --quiet "$1:$version" "docker-archive:$(image_file "$1" "$architecture"):$1:$version"
  buildah rmi "$1:$version" > /dev/null
}
build lintel Dockerfile
build lintel-door deploy/door/Dockerfile
buildah rmi "$base" > /dev/null
