#!/usr/bin/env bash
# Builds an outside project that fetches the client library from this repository's last commit, with
# the server's dependencies out of reach, and lets it identify a webcam frame. Needs `make build`.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/main_job.sh
source tools/package/main_job.sh

scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT
cp -r tests/deploy/outside "$scratch/source"
cmake -S "$scratch/source" -B "$scratch/build" -G Ninja --no-warn-unused-cli \
  -DLINTEL_URL="file://$PWD" -DLINTEL_TAG="$(git rev-parse HEAD)" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{Lintel,OpenCV,OpenVINO,Eigen3}=ON
cmake --build "$scratch/build"

export LINTEL_SERVER_ADDRESS=${LINTEL_LISTEN:-127.0.0.1:50051}
export LINTEL_TOKEN_FILE=$scratch/data/admin.token
build/bin/lintel-server --data-dir "$scratch/data" &
await build/bin/lintel info
frames=("${members[0]}"/*)
build/bin/lintel enroll member "${frames[0]}"
[[ $("$scratch/build/door" "$LINTEL_SERVER_ADDRESS" "$LINTEL_TOKEN_FILE" "${frames[1]}") == member ]] ||
  fail "the member was not admitted"
echo "FetchContent works."
