# shellcheck shell=bash
# What the checks of the package and of the image share. The caller defines the function `lintel`,
# for which the folder $photos, of <person>/<frame>, is /photos.
photos=$(realpath "${LINTEL_ASSETS:-../shared}/data/webcam")
people=("$photos"/*)
members=("${people[@]:0:4}")

fail() {
  echo "FAILED: $*" >&2
  exit 1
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

# Everybody shows another frame. Members must be admitted as themselves, and nobody else at all.
walk_up() {
  local person frames expected reply
  for person in "${people[@]}"; do
    frames=("$person"/*)
    expected=
    [[ " ${members[*]} " != *" $person "* ]] || expected=${person##*/}
    reply=$(lintel --json identify "/photos${frames[1]#"$photos"}") || (($? == 1)) || fail "$reply"
    echo "${person##*/}: $(jq -r '"\(.decision), \(.liveness)"' <<< "$reply")"
    [[ $(jq -r '.person_id // ""' <<< "$reply") == "$expected" ]] || fail "$reply"
  done
}
