#!/usr/bin/env bash
# Lints the Dockerfile and deploy/. It needs `make build deps-test deps-lint`.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/.deps/venv/bin:$PWD/.deps/tools/bin:$PATH

hadolint Dockerfile
docker-compose --file deploy/compose.yaml config --quiet
kubernetes-validate --strict --quiet deploy/kubernetes/lintel.yaml
promtool check config --syntax-only deploy/prometheus/prometheus.yml > /dev/null
promtool check rules --lint-fatal deploy/prometheus/alerts.yml > /dev/null
shellcheck deploy/debian/postinst deploy/debian/prerm

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sed "s|/usr/bin/|$PWD/build/bin/|" deploy/systemd/lintel.service > "$scratch/lintel.service"
# Without the option, a misspelt setting is only a warning.
systemd-analyze verify --recursive-errors=no "$scratch/lintel.service"
systemd-analyze security --offline=true --threshold=20 "$scratch/lintel.service" > /dev/null
