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
