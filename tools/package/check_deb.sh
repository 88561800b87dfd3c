#!/usr/bin/env bash
# Installs what `make package` built in a clean Debian root, and enrols and identifies webcam frames
# there as the unit's user, with its settings. Needs root, mmdebstrap and jq.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/package/door.sh
source tools/package/door.sh

in_root() { env -i PATH=/usr/sbin:/usr/bin chroot "$root" "$@"; }
lintel() { in_root lintel --token-file /var/lib/lintel/admin.token "$@"; }
# shellcheck disable=SC2016
server=(setpriv --reuid lintel --regid lintel --clear-groups --no-new-privs
  sh -ac '. /etc/default/lintel; exec lintel-server "$@"' -)

# This half has mounts, processes and a network of its own, which end with it.
if [[ ${1:-} == --inside ]]; then
  root=$2
  ip link set lo up
  mount -t proc proc "$root/proc"
  mount -t sysfs -o ro sysfs "$root/sys"
  mount --bind -o ro --mkdir "$photos" "$root/photos"
  in_root "${server[@]}" &
  await lintel info
  enrol_members
  in_root "${server[@]}" reset-admin-token
  await lintel info
  walk_up
  in_root lintel-eval --version
  exit
fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
mmdebstrap --quiet --variant=minbase bookworm "$root"
cp build/lintel_*.deb "$root/tmp/lintel.deb"
in_root apt-get -qq update
in_root env DEBIAN_FRONTEND=noninteractive \
  apt-get -qq install --no-install-recommends /tmp/lintel.deb > /dev/null
unshare --mount --net --pid --fork tools/package/check_deb.sh --inside "$root"

in_root dpkg --purge lintel
[[ -s $root/var/lib/lintel/lintel.db && -s $root/var/lib/lintel-keys/master.key ]] ||
  fail "purging the package took the data"
echo "The package works."
