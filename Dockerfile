ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY tools/setup/deps.sh tools/setup/locks.sh tools/setup/standard_protos.py tools/setup/*-build.txt tools/setup/
RUN tools/setup/deps.sh build
COPY . .
# The models come from assets/models, or else are downloaded. Without them this fails.
RUN make debs LINTEL_ASSETS=assets

# To use a package that is built already: --build-context packages=FOLDER
FROM scratch AS packages
COPY --from=build /src/build/*.deb /

FROM ${BASE}
# Versions are not pinned, so that each build has Debian's security updates. Debian's OpenCV depends on
# Mesa, whose drivers and shader compiler (160 MB) are never loaded.
# hadolint ignore=DL3008
RUN --mount=type=bind,from=packages,target=/mnt \
    groupadd --gid 10001 lintel \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /var/lib/lintel lintel \
    && printf 'path-exclude /usr/lib/*/%s\n' 'dri/*' 'libLLVM*' 'libz3*' > /etc/dpkg/dpkg.cfg.d/no-mesa \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
       /mnt/lintel_*_"$(dpkg --print-architecture)".deb curl \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o lintel -g lintel /var/lib/lintel-ca

# The last two are paths for the `lintel` command inside the container. The server keeps a copy of its
# certificate at the first, whoever issued it and whatever names it has.
# hadolint ignore=DL3064
ENV LINTEL_LISTEN=0.0.0.0:50051 \
    LINTEL_METRICS_LISTEN=0.0.0.0:9464 \
    LINTEL_DATA_DIR=/var/lib/lintel \
    LINTEL_PIN=/var/lib/lintel/tls/presented.crt \
    LINTEL_TOKEN_FILE=/var/lib/lintel/admin.token
USER 10001:10001
WORKDIR /var/lib/lintel
VOLUME /var/lib/lintel
EXPOSE 50051 8480 9464

# The port speaks TLS or not, as it is configured. Nothing secret is sent, so any certificate will do.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["sh", "-c", \
    "for scheme in https http; do curl -fsk -m 2 --noproxy '*' $scheme://127.0.0.1:${LINTEL_METRICS_LISTEN##*:}/readyz && exit; done; exit 1"]
ENTRYPOINT ["lintel-server"]
