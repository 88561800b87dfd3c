# lintel-door on a machine near the doors. See docs/door.md.
name: lintel-door

services:
  lintel-door:
    build: { context: ../.., dockerfile: deploy/door/Dockerfile }
    image: lintel-door:2.0.0
    pull_policy: build
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: { driver: local } # The default driver never rotates.
    # A flag comes before the file's own metrics-listen.
    command: [--config, /etc/lintel-door/doors.conf, --metrics-listen, "0.0.0.0:9465"]
    ports: ["127.0.0.1:9465:9465"]
    # doors.conf, the tokens, the passwords and ca.crt, which the group 10002 must be able to read.
    volumes:
      - /etc/lintel-door:/etc/lintel-door:ro
      - state:/var/lib/lintel-door # Who has had an unlock, and an OSDP panel's key.
    # For a USB camera or an OSDP adapter. The groups are Debian's video and dialout.
    # devices: [/dev/video0, /dev/ttyUSB0]
    # group_add: ["44", "20"]

volumes:
  state:
