#!/usr/bin/env bash
# Installs one group of dependencies on Debian 12: build, test, lint or bench. Debian's packages go
# into the system; the rest go into .deps/. Does nothing when they are there.
set -euo pipefail
cd "$(dirname "$0")/../.."
group=$1

mapfile -t packages < "tools/setup/packages-$group.txt"
installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2> /dev/null | grep -cx installed || true)
if ((installed < ${#packages[@]})); then
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -q -y --no-install-recommends "${packages[@]}"
fi

requirements=tools/setup/requirements-$group.txt
if ! cmp -s "$requirements" ".deps/venv/$group.txt"; then
  /usr/bin/python3 -m venv .deps/venv
  pip=(.deps/venv/bin/pip install -q -r "$requirements")
  [[ $group != build ]] || pip+=(--no-deps)
  "${pip[@]}"
  cp "$requirements" ".deps/venv/$group.txt"
fi

# Debian has neither program. Without micromamba, the tests that need them skip and say so.
if [[ $group == test && ! -x .deps/tools/bin/buf ]] && command -v micromamba > /dev/null; then
  micromamba create -q -y -p "$PWD/.deps/tools" -c conda-forge grpcurl buf
fi
