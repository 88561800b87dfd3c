#!/usr/bin/env bash
# Runs the named fuzzers, or all, for $FUZZ_SECONDS each. A finding is left in build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../../build-fuzz"
../.deps/venv/bin/python ../tests/fuzz/seeds.py corpus
(($#)) || set -- image record backup page_token sheet
for fuzzer in "$@"; do
  # A whole backup must fit, to get past its seals.
  length=$([[ $fuzzer == backup ]] && echo 200000 || echo 4096)
  "bin/${fuzzer}_fuzzer" "corpus/$fuzzer" -max_len="$length" -max_total_time="${FUZZ_SECONDS:-600}" \
    -timeout=25 -rss_limit_mb=1500 -print_final_stats=1
done
