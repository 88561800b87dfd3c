# shellcheck shell=bash
# What the release's checks share. The caller defines the function `lintel`, for which the folder
# $data, of <set>/<person>/<frame>, is /photos.
# shellcheck disable=SC2034
version=$(build/bin/lintel-server --version)
release=build/release
# shellcheck source=/dev/null
debian=$(. /etc/os-release && echo "$VERSION_CODENAME")
data=$(realpath -m "${LINTEL_ASSETS:-../shared}/data")
people=("$data"/webcam/*)
members=("${people[@]:0:4}")
prints=("$data/webcam-prints/${members[0]##*/}"/*)

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

[[ -f ${prints[0]} ]] ||
  fail "the checks need the photo sets webcam and webcam-prints. Set LINTEL_ASSETS to a folder with them in data/."

export BUILDAH_FORMAT=docker BUILDAH_ISOLATION=chroot
export STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}
image_file() { echo "$release/$1_${version}_$2.image.tar"; }

# Takes the container's name, the image's name and the architecture.
new_container() {
  buildah from --quiet --arch "$3" --name "$1" "docker-archive:$(image_file "$2" "$3")" > /dev/null
  # An emulator imitates a Raspberry Pi 4, which lacks the newer ARM instructions.
  buildah config --env QEMU_CPU=cortex-a72 "$1"
  # The dash removes the image's VOLUME, which buildah 1.28 sometimes mounts in place of ours.
  buildah config --volume /var/lib/lintel- "$1"
}

# Runs a command until it succeeds.
await() {
  for _ in {1..60}; do
    "$@" &> /dev/null && return
    sleep 1
  done
  fail "never succeeded: $*"
}

enrol_members() {
  local person frames
  for person in "${members[@]}"; do
    frames=("$person"/*)
    lintel enroll "${person##*/}" "/photos${frames[0]#"$data"}"
  done
}

# Prints the reply for a frame under $data, and fails if it holds no decision.
identify() {
  local reply
  reply=$(lintel --json identify "/photos${1#"$data"}" 2> /dev/null) || true
  echo "${1#"$data"/}: $(jq -r '.decision // .error.message' <<< "$reply")" >&2
  [[ $reply == *'"DECISION_'* ]] || fail "no decision"
  echo "$reply"
}

# Everybody has three tries with other frames. Members must get in as themselves, and neither a stranger
# nor a member's print may.
walk_up() {
  local person frames frame expected admitted
  for person in "${people[@]}"; do
    frames=("$person"/*)
    for frame in "${frames[@]:1:3}"; do
      admitted=$(identify "$frame" | jq -r .person_id)
      [[ -z $admitted ]] || break
    done
    expected=
    [[ " ${members[*]} " != *" $person "* ]] || expected=${person##*/}
    [[ $admitted == "$expected" ]] || fail "${person##*/} was admitted as \"$admitted\""
  done
  [[ $(identify "${prints[0]}") == *DECISION_NOT_LIVE* ]] || fail "a print was not refused as one"
}

# Writes a clip in which the first member, a stranger and a print of that member come to the door.
film_visits() {
  local member=("${members[0]}"/*) stranger=("${people[-1]}"/*)
  ffmpeg -nostdin -v error -y -f lavfi -i color=gray:640x480:rate=15:duration=10.5 \
    -i "${member[1]}" -i "${stranger[1]}" -i "${prints[0]}" -filter_complex "
      [0][1]overlay=enable='between(t,0.5,2)'[one]; [one][2]overlay=enable='between(t,4,5.5)'[two];
      [two][3]overlay=enable='between(t,7.5,9)', noise=alls=3:allf=t" \
    -preset ultrafast -crf 18 -pix_fmt yuv420p "$1"
  chmod a+r "$1"
}

# Runs a lintel-door command that plays that clip. The lock must open once, for the member.
open_for_the_member_alone() {
  local log
  log=$(.deps/venv/bin/python tools/demo/pretend_lock.py "$@") || fail "$log"
  echo "$log"
  [[ $(grep -o 'OPENS.*' <<< "$log") == "OPENS for ${members[0]##*/}." ]] || fail "the wrong unlocks"
  [[ $log == *NO_MATCH* && $log == *NOT_LIVE* ]] || fail "the stranger or the print was not judged"
}
