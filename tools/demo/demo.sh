#!/usr/bin/env bash
# Starts a server on demo-data/, enrols sample faces and lets members and strangers walk up,
# first as photos and then in a video, which lintel-door turns into an unlock.
# With "stop", stops that server.
set -euo pipefail
cd "$(dirname "$0")/../.."

data=${LINTEL_DEMO_DIR:-demo-data}
faces=$data/faces
bin=${LINTEL_BUILD:-build}/bin
export LINTEL_SERVER_ADDRESS=${LINTEL_LISTEN:-127.0.0.1:50051}
export LINTEL_TOKEN_FILE=$data/server/admin.token
export LINTEL_GALLERY=demo
http_address=${LINTEL_HTTP_LISTEN:-127.0.0.1:8480}
members=20
strangers=10
finds_faces=false

stop_server() {
  local pid
  pid=$(cat "$data/pid" 2> /dev/null) || return 0
  # After a reboot the number may be another program's.
  if grep -qsF "$data/server" "/proc/$pid/cmdline"; then
    kill "$pid"
    flock "$data/server" true
    echo "Stopped the demo's server. If you exported its settings, undo that with:"
    echo "  unset LINTEL_SERVER_ADDRESS LINTEL_TOKEN_FILE LINTEL_GALLERY"
  fi
  rm "$data/pid"
}

start_server() {
  rm -rf "$data/server"
  setsid "$bin/lintel-server" --listen "$LINTEL_SERVER_ADDRESS" --http-listen "$http_address" \
    --data-dir "$data/server" < /dev/null > "$data/server.log" 2>&1 &
  echo $! > "$data/pid"
  until grep -qs '"Serving."' "$data/server.log"; do
    if ! kill -0 $! 2> /dev/null; then
      echo "The server did not start. LINTEL_LISTEN, LINTEL_HTTP_LISTEN and LINTEL_METRICS_LISTEN choose its ports." >&2
      tail -n 1 "$data/server.log" >&2
      exit 1
    fi
    sleep 0.1
  done
}

create_gallery() {
  if "$bin/lintel" gallery create demo --liveness off > /dev/null 2>&1; then
    echo "The gallery \"demo\" uses the neural embedding."
    finds_faces=true
  else
    "$bin/lintel" gallery create demo --liveness off --features lbp --input aligned \
      --max-false-accept-rate 0.05 > /dev/null
    echo "The neural models are missing (see \`lintel info\`), so the gallery \"demo\" uses LBP features"
    echo "on aligned crops, at a stranger rate of 5%. Even so it turns away about half of the members."
  fi
  echo "Liveness is off there: these faces are small grey crops, which cannot be told from a print."
  echo "The gallery \"default\" requires it."
}

# Identifies each person's last photo, and leaves the number admitted in $admitted, and the last of
# them in $last_admitted.
walk_up() {
  local person photos answer
  admitted=0
  for person in "$@"; do
    photos=("$faces/$person"/*)
    if answer=$("$bin/lintel" identify "${photos[-1]}"); then
      admitted=$((admitted + 1))
      last_admitted=$person
    elif (($? != 1)); then
      exit 1
    fi
    printf '  %-28s %s\n' "${photos[-1]}" "${answer%%$'\n'*}"
  done
}

# Plays a clip of a member and then a stranger through lintel-door, with a lock that only prints.
play_clip() {
  local first=("$faces/$1"/*) second=("$faces/$2"/*)
  # Each slides into view, stands for a moment, and is gone two seconds before the next.
  ffmpeg -nostdin -v error -y -f lavfi -i color=gray:640x480:rate=15:duration=7 -i "${first[-1]}" -i "${second[-1]}" \
    -filter_complex "[1]scale=276:-2[member]; [2]scale=276:-2[stranger];
      [0][member]overlay=182:'max(72,480-800*(t-0.5))':enable='lt(t,2.5)'[one];
      [one][stranger]overlay=182:'max(72,480-800*(t-4.5))':enable='lt(t,6.5)', noise=alls=3:allf=t" \
    -preset ultrafast -pix_fmt yuv420p "$data/clip.mp4"
  (umask 077 && "$bin/lintel" token create front --role door > "$data/front.token" 2> /dev/null)
  .deps/venv/bin/python tools/demo/pretend_lock.py \
    "$bin/lintel-door" --token-file "$data/front.token" --camera "$data/clip.mp4"
}

stop_server
[[ ${1:-} != stop ]] || exit 0
mkdir -p "$data"
.deps/venv/bin/python tools/setup/get_sample_faces.py "$faces"
people=()
for folder in "$faces"/*/; do
  photos=("$folder"*)
  ((${#photos[@]} < 2)) || people+=("$(basename "$folder")")
done

start_server
echo
create_gallery

echo
echo "Enrolling $members people from one photo each."
for person in "${people[@]:0:members}"; do
  # As at an enrolment desk, a photo that is refused is followed by another.
  photos=("$faces/$person"/*)
  for photo in "${photos[@]:0:${#photos[@]}-1}"; do
    "$bin/lintel" enroll "$person" "$photo" > /dev/null && break
  done
done

echo
echo "Members walk up, each with another photo:"
walk_up "${people[@]:0:members}"
members_admitted=$admitted
member=${last_admitted:-${people[0]}}
echo
echo "Strangers walk up:"
walk_up "${people[@]:members:strangers}"

stranger=${people[members]}
photos=("$faces/$stranger"/*)
echo
echo "Admitted: $members_admitted of $members members and $admitted of $strangers strangers."

echo
if $finds_faces; then
  echo "From camera to lock: lintel-door plays $data/clip.mp4, in which the member $member comes"
  echo "to the door, and then the stranger $stranger."
  play_clip "$member" "$stranger"
else
  echo "Without the models no face is found in a video, so lintel-door is not shown."
fi

cat << END

The server is still up. Its console is at http://$http_address/
Sign in with the token that \`cat $LINTEL_TOKEN_FILE\` prints, and choose the gallery "demo".
Or try these:

  export LINTEL_SERVER_ADDRESS=$LINTEL_SERVER_ADDRESS LINTEL_TOKEN_FILE=$LINTEL_TOKEN_FILE LINTEL_GALLERY=demo
  $bin/lintel enroll $stranger ${photos[0]}
  $bin/lintel identify ${photos[-1]} --annotate $data/door.png
  $bin/lintel audit --person $stranger
  curl -s http://${LINTEL_METRICS_LISTEN:-127.0.0.1:9464}/metrics | grep lintel_decisions
  make demo-stop
END
