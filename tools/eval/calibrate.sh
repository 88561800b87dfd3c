#!/usr/bin/env bash
# Makes the calibration of each shipped embedder, or of those named, with a report in build/calibrate.
set -euo pipefail
cd "$(dirname "$0")/../.."
data=${LINTEL_ASSETS:-../shared}/data
# LFW's people who are there twice or with a twin. Model-labelled: both embedders put each of them
# far above any stranger.
twice=p4527,p0270,p5232,p2406,p1103,p3631,p5003,p3972,p5349,p4427

(($# > 0)) || set -- espressif-mbf intel-0095
mkdir -p build/calibrate
for embedder; do
  build/bin/lintel-eval calibrate "models/$embedder.json" "$data"/{webcam,yaleb,lfw} \
    --check "$data"/{caltech,orl,webcam-prints} --leave-out "$twice" \
    --report "build/calibrate/$embedder.html" --json "build/calibrate/$embedder.json"
done
