# shellcheck shell=bash
# What the release's checks share. The caller defines the function `lintel`, for which the folder
# $photos, of <person>/<frame>, is /photos.
# shellcheck disable=SC2034
version=$(build/bin/lintel-server --version)
release=build/release
# shellcheck source=/dev/null
debian=$(. /etc/os-release && echo "$VERSION_CODENAME")
photos=$(realpath "${LINTEL_ASSETS:-../shared}/data/webcam")
people=("$photos"/*)
members=("${people[@]:0:4}")

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

export BUILDAH_FORMAT=docker BUILDAH_ISOLATION=chroot
export STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}
image_file() { echo "$release/$1_${version}_$2.image.tar"; }

# Takes the container's name, the image's name and the architecture.
new_container() {
  buildah from --quiet --arch "$3" --name "$1" "docker-archive:$(image_file "$2" "$3")"
  # Otherwise buildah 1.28 picks by chance between the image's volume and the one that it is given.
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
    lintel enroll "${person##*/}" "/photos${frames[0]#"$photos"}"
  done
}

# Everybody has three tries with other frames. Members must get in as themselves, and nobody else.
walk_up() {
  local person frames frame expected reply admitted
  for person in "${people[@]}"; do
    frames=("$person"/*)
    for frame in "${frames[@]:1:3}"; do
      reply=$(lintel --json identify "/photos${frame#"$photos"}") || true
      echo "${frame#"$photos"/}: $(jq -r '.decision // .error.message' <<< "$reply")"
      [[ $reply == *'"DECISION_'* ]] || fail "no decision"
      admitted=$(jq -r .person_id <<< "$reply")
      [[ -z $admitted ]] || break
    done
    expected=
    [[ " ${members[*]} " != *" $person "* ]] || expected=${person##*/}
    [[ $admitted == "$expected" ]] || fail "$reply"
  done
}

# Writes a clip in which the first member, a stranger and a print of that member come to the door.
film_visits() {
  local member=("${members[0]}"/*) stranger=("${people[-1]}"/*) print=("$photos-prints/${members[0]##*/}"/*)
  ffmpeg -nostdin -v error -y -f lavfi -i color=gray:640x480:rate=15:duration=10.5 \
    -i "${member[1]}" -i "${stranger[1]}" -i "${print[0]}" -filter_complex "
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
