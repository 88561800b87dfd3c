#!/usr/bin/env bash
# Runs the release's images with no container engine. The x86-64 ones enrol and identify over TLS, and open
# a lock. New containers on the same volumes then do so again, the ARM64 ones in an emulator.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/main_job.sh
source tools/package/main_job.sh

if [[ ${1:-} != --inside ]]; then
  scratch=$(mktemp -d)
  trap 'buildah rm lintel-check-{first,second,arm64,door-amd64,door-arm64} > /dev/null; rm -r "$scratch"' EXIT
  new_container lintel-check-first lintel amd64
  new_container lintel-check-second lintel amd64
  new_container lintel-check-arm64 lintel arm64
  new_container lintel-check-door-amd64 lintel-door amd64
  new_container lintel-check-door-arm64 lintel-door arm64
  unshare --mount-proc --net --pid --fork tools/package/check_image.sh --inside "$scratch"
  echo "The images work."
  exit
fi

# This half has processes and a network of its own, which end with it.
scratch=$2
ip link set lo up
install -d -o 10001 -g 10001 "$scratch"/{data,keys,empty}

# buildah has no --read-only, so the folders that anybody may write to are covered instead.
run() {
  buildah run --env LINTEL_KEY_FILE=/var/lib/lintel-keys/master.key -v "$data:/photos:ro" \
    -v "$scratch/data:/var/lib/lintel" -v "$scratch/keys:/var/lib/lintel-keys" \
    --volume="$scratch/empty:"{/tmp,/var/tmp,/run/lock,/var/lib/lintel-ca}:ro "$container" -- "$@"
}
lintel() { run lintel "$@"; }
mapfile -t health_check < <(buildah inspect lintel-check-first | jq -r '.Docker.config.Healthcheck.Test[1:][]')

# Takes the end of a container's name, and the server's flags.
start() {
  container=lintel-check-$1
  ! run "${health_check[@]}" 2> /dev/null || fail "healthy without a server"
  run lintel-server "${@:2}" &
  await run "${health_check[@]}"
}

# Stops the one server that this process namespace holds.
stop() {
  pkill -x lintel-server
  wait $!
}

# Takes the agent's architecture.
play_visits() {
  open_for_the_member_alone buildah run -v "$scratch/door:/door:ro" "lintel-check-door-$1" -- \
    lintel-door --ca /door/ca.crt --token-file /door/front.token --camera /door/visits.mp4
}

start first
[[ $(run id -u) == 10001 ]] || fail "the wrong user"
writable=$(run find / -xdev -writable -type d,f -prune 2> /dev/null | sort | xargs) || true
[[ $writable == "/var/lib/lintel /var/lib/lintel-keys" ]] || fail "it can write to $writable"
! run sh -c 'command -v cc || command -v c++ || command -v python3' 2> /dev/null || fail "build tools"
[[ $(run env -u LINTEL_PIN lintel info 2>&1) == *SERVER_UNREACHABLE* ]] || fail "it answers in plaintext"
enrol_members
walk_up
lintel backup check.backup

install -d -g 10002 -m 2750 "$scratch/door"
film_visits "$scratch/door/visits.mp4"
lintel token create front --role door > "$scratch/door/front.token"
install -m 0640 "$scratch/data/tls/ca.crt" "$scratch/door"
play_visits amd64
stop

# The emulated server needs seconds for a frame, and an agent drops a decision that is two seconds old.
# So the ARM64 agent calls the x86-64 server, and the ARM64 server is sent single frames.
start second
walk_up
play_visits arm64
stop

start arm64
[[ $(run uname -m) == aarch64 ]] || fail "the wrong architecture"
walk_up
stop

# A site's own certificate, which does not name loopback.
rm -r "$scratch/data/tls"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=doors.example \
  -out "$scratch/keys/site.crt" -keyout "$scratch/keys/site.key" 2> /dev/null
chown 10001 "$scratch"/keys/site.*
start second --tls-cert /var/lib/lintel-keys/site.crt --tls-key /var/lib/lintel-keys/site.key
lintel info
stop
