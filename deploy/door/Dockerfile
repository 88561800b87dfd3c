# From the top folder: docker build -f deploy/door/Dockerfile -t lintel-door:2.0.0 .
# The image holds Debian's FFmpeg libraries, which are under the GPL. See NOTICE.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY tools/setup/deps.sh tools/setup/locks.sh tools/setup/standard_protos.py tools/setup/*-build.txt tools/setup/
RUN tools/setup/deps.sh build
COPY . .
RUN cmake --preset release -DLINTEL_TESTS=OFF \
    && cmake --build build --target lintel-door \
    && cpack --config build/CPackConfig.cmake -B build -D "CPACK_COMPONENTS_ALL=door;door_debian"

# To use a package that is built already: --build-context packages=FOLDER
FROM scratch AS packages
COPY --from=build /src/build/*.deb /

FROM ${BASE}
# Versions are not pinned, so that each build has Debian's security updates. FFmpeg depends on Mesa,
# whose drivers and shader compiler are never loaded.
# hadolint ignore=DL3008
RUN --mount=type=bind,from=packages,target=/mnt \
    groupadd --gid 10002 lintel-door \
    && useradd --no-log-init --uid 10002 --gid 10002 --home-dir /nonexistent lintel-door \
    && printf 'path-exclude /usr/lib/*/%s\n' 'dri/*' 'libLLVM*' 'libz3*' > /etc/dpkg/dpkg.cfg.d/no-mesa \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
       /mnt/lintel-door_*_"$(dpkg --print-architecture)".deb curl \
    && install -d -o lintel-door -g lintel-door -m 0700 /var/lib/lintel-door \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /etc/lintel-door/doors.conf

ENV LINTEL_DOOR_METRICS_LISTEN=0.0.0.0:9465 STATE_DIRECTORY=/var/lib/lintel-door
USER 10002:10002
EXPOSE 9465
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["sh", "-c", \
    "curl -fs -m 2 --noproxy '*' http://127.0.0.1:${LINTEL_DOOR_METRICS_LISTEN##*:}/readyz"]
ENTRYPOINT ["lintel-door"]
CMD ["--config", "/etc/lintel-door/doors.conf"]
