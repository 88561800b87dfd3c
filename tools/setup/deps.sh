#!/usr/bin/env bash
# Installs one group of dependencies on Debian 12 or 13: build, test, lint, bench or release. Debian's
# packages go into the system; the rest go into .deps/. Does nothing when they are there.
set -euo pipefail
cd "$(dirname "$0")/../.."
group=$1
as_root=()
((EUID == 0)) || as_root=(sudo)

mapfile -t packages < "tools/setup/packages-$group.txt"
# A Debian release may need more, where it has split a package.
# shellcheck source=/dev/null
more=tools/setup/packages-$group-$(. /etc/os-release && echo "$VERSION_CODENAME").txt
[[ ! -f $more ]] || mapfile -t -O ${#packages[@]} packages < "$more"
installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2> /dev/null | grep -cx installed || true)
if ((installed < ${#packages[@]})); then
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -q -y --no-install-recommends "${packages[@]}"
fi

requirements=tools/setup/requirements-$group.txt
# The benchmark's peers have an environment of their own.
venv=.deps/venv
[[ $group != bench ]] || venv=.deps/peers
if [[ -f $requirements ]] && ! cmp -s "$requirements" "$venv/$group.txt"; then
  /usr/bin/python3 -m venv "$venv"
  pip=("$venv/bin/pip" install -q -r "$requirements")
  [[ $group != build && $group != bench ]] || pip+=(--no-deps)
  "${pip[@]}"
  cp "$requirements" "$venv/$group.txt"
fi

# The tests install the Python package from these, with no network. One at a time, since they
# hold two versions of a package.
if [[ $group == test ]] && ! cmp -s tools/setup/wheels-test.txt .deps/wheels/test.txt; then
  grep -v '^#' tools/setup/wheels-test.txt |
    xargs -d '\n' -n 1 "$venv/bin/pip" download -q --only-binary :all: -d .deps/wheels
  cp tools/setup/wheels-test.txt .deps/wheels/test.txt
fi

# The protos of gRPC's health and reflection services, which Debian 13 lacks.
pin=tools/setup/grpc-build.txt
if [[ $group == build ]] && ! cmp -s $pin .deps/grpc/pin.txt; then
  rm -rf .deps/grpc
  .deps/venv/bin/pip install -q --no-deps --require-hashes -r $pin --target .deps/grpc
  PYTHONPATH=.deps/grpc /usr/bin/python3 tools/setup/standard_protos.py > .deps/grpc/standard.binpb
  cp $pin .deps/grpc/pin.txt
fi

# Debian lacks these, or has them too old. Without micromamba, the tests that need them skip and say so.
from_conda_forge() {
  if [[ ! -x .deps/tools/bin/${1%=*} ]] && command -v micromamba > /dev/null; then
    mkdir -p .deps/tools/conda-meta
    micromamba install -q -y -p "$PWD/.deps/tools" -c conda-forge "$@"
  fi
}
[[ $group != test ]] || from_conda_forge buf=1.66.0 grpcurl
[[ $group != test ]] || from_conda_forge mediamtx
# Door terminals' TLS library. Debian's 2.28 is more lenient than the 3.x that they ship.
if [[ $group == test && ! -d .deps/mbedtls ]] && command -v micromamba > /dev/null; then
  micromamba create -q -y -p "$PWD/.deps/mbedtls" -c conda-forge mbedtls=3.6
fi
if [[ $group == lint ]]; then
  from_conda_forge biome=2.4.10
  from_conda_forge docker-compose
fi

# Unpacked and not installed, since Debian's package would start a service.
if [[ $group == test && ! -x .deps/tools/bin/promtool ]]; then
  scratch=$(mktemp -d)
  trap 'rm -r "$scratch"' EXIT
  "${as_root[@]}" apt-get update -q
  # Debian 13 has promtool in a package of its own.
  (cd "$scratch" && apt-get download -q -o APT::Sandbox::User=root '?name("^prom(etheus|tool)$")')
  for package in "$scratch"/*.deb; do dpkg -x "$package" "$scratch"; done
  install -D -t .deps/tools/bin "$scratch"/usr/bin/{prometheus,promtool}
fi

tools/setup/locks.sh "$group"
