#!/usr/bin/env bash
# Makes every figure in docs/research/papers.md. For each run it leaves a
# table (.txt), the results (.json) and a report (.html) in build/reproduce.
set -euo pipefail
cd "$(dirname "$0")/../.."

build=${LINTEL_BUILD:-build}
data=${LINTEL_ASSETS:-../shared}/data
out=$build/reproduce

for set in yaleb yaleb32 pie32 orl orl32 lfw; do
  if [[ ! -d $data/$set ]]; then
    echo "$data/$set is absent. Set LINTEL_ASSETS to a folder whose data/ holds the photo sets" \
      "that docs/research/experiments.md describes." >&2
    exit 1
  fi
done
mkdir -p "$out"

run() {
  local name=$1
  shift
  "$build/bin/lintel-eval" "$@" --json "$out/$name.json" --report "$out/$name.html" |
    tee "$out/$name.txt"
  echo
}

run papers protocol --data "$data"

classic=(--aligned --features "pixel,gabor,lbp" --splits 2)
run door-yaleb door "$data/yaleb" "${classic[@]}" --sizes 10,20
run door-yaleb-4 door "$data/yaleb" "${classic[@]}" --sizes 20 --photos 4
run door-yaleb-generic door "$data/yaleb" "${classic[@]}" --sizes 20 --generic-people 8
run door-yaleb-loose door "$data/yaleb" "${classic[@]}" --sizes 20 --rate 0.1
run door-orl door "$data/orl" "${classic[@]}" --sizes 10,20
run door-orl-4 door "$data/orl" "${classic[@]}" --sizes 20 --photos 4
run door-lfw door "$data/lfw" --features lbp --splits 2 --sizes 100,1000
for set in yaleb32 pie32; do
  run "door-$set-quad-tree" door "$data/$set" --aligned --features pixel --quad-tree \
    --splits 1 --sizes 30 --photos 5
done

echo "The reports are in $out."
