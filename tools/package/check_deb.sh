#!/usr/bin/env bash
# Installs the release's two packages in a clean Debian root, and does the main job there as the units'
# users, with their settings. The wheel then calls that server from an environment of its own.
#
# Given an earlier release's package, it enrols with that one and upgrades it.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/main_job.sh
source tools/package/main_job.sh

in_root() { env -i PATH=/usr/sbin:/usr/bin chroot "$root" "$@"; }
lintel() { in_root "${command:-lintel}" --token-file /var/lib/lintel/admin.token "$@"; }
# shellcheck disable=SC2016
server=(setpriv --reuid lintel --regid lintel --clear-groups --no-new-privs
  sh -ac '. /etc/default/lintel; exec lintel-server "$@"' -)

install_packages() {
  cp "$@" "$root/tmp"
  local names=("${@##*/}")
  in_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${names[@]/#//tmp/}" > /dev/null
}

serve_the_door() {
  in_root "${server[@]}" reset-admin-token
  await lintel info
  walk_up
  in_root lintel-eval --version
  [[ ! -e $root/tmp/earlier-lintel ]] || command=/tmp/earlier-lintel walk_up

  film_visits "$root/tmp/visits.mp4"
  lintel token create front --role door | install -m 0640 /dev/stdin "$root/etc/lintel-door/front.token"
  open_for_the_member_alone env -i PATH=/usr/sbin:/usr/bin chroot --userspec lintel-door:lintel-door "$root" \
    lintel-door --token-file /etc/lintel-door/front.token --camera /tmp/visits.mp4

  local frames=("${members[0]}"/*)
  LINTEL_TOKEN_FILE=$root/var/lib/lintel/admin.token "$root.venv/bin/python" -I - "${frames[1]}" << END
import sys, lintel
assert lintel.Client("127.0.0.1:50051").identify(sys.argv[1]).person_id == "${members[0]##*/}"
END
}

# A step has mounts, processes and a network of its own, which end with it.
if [[ ${1:-} == --inside ]]; then
  root=$2
  ip link set lo up
  mount -t proc proc "$root/proc"
  mount -t sysfs -o ro sysfs "$root/sys"
  mount --bind -o ro --mkdir "$data" "$root/photos"
  in_root "${server[@]}" &
  await lintel info
  "$3"
  exit
fi
with_server() { unshare --mount --net --pid --fork tools/package/check_deb.sh --inside "$root" "$1"; }

# Not /tmp, where Debian 13 allows no devices.
root=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$root" "$root.venv"' EXIT
/usr/bin/python3 -m venv "$root.venv"
"$root.venv/bin/pip" install -q "$release"/*.whl
mmdebstrap --quiet --variant=minbase "$debian" "$root"
in_root apt-get -qq update

install_packages "${1:-$release/lintel_${version}_amd64.deb}"
with_server enrol_members
(($# == 0)) || cp "$root/usr/bin/lintel" "$root/tmp/earlier-lintel"
install_packages "$release"/*_amd64.deb
with_server serve_the_door

in_root dpkg --purge lintel lintel-door
[[ -s $root/var/lib/lintel/lintel.db && -s $root/var/lib/lintel-keys/master.key ]] ||
  fail "purging the package took the data"
echo "The packages and the wheel work."
