#!/usr/bin/env bash
# Every linter, with warnings as errors. clang-tidy and tsc need what the release build generates.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/.deps/venv/bin:$PWD/.deps/tools/bin:$PATH
if [[ ! -x .deps/tools/bin/biome ]]; then
  echo "The linters biome, buf and docker-compose come from conda-forge. Put micromamba on the path." >&2
  exit 1
fi

git ls-files -z '*.cc' '*.h' | xargs -0 clang-format-19 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
ruff check --quiet
ruff format --quiet --check
python client/python/generate.py
git ls-files -z '*.py' ':!tests' | xargs -0 mypy
buf lint proto
tsc -p server/console
(cd server/console && biome ci --error-on-warnings)
tools/package/lint.sh
python tools/lint/tidy.py build
