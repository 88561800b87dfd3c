# The server with TLS and its console, Prometheus and Grafana. See docs/deploying.md.
name: lintel

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # The default driver never rotates.

services:
  lintel:
    <<: *confined
    build: ..
    image: lintel:2.0.0
    pull_policy: build
    restart: unless-stopped
    read_only: true
    environment:
      # Prometheus calls it "lintel". The variable adds the names or addresses that doors use.
      LINTEL_TLS_NAME: lintel,${LINTEL_TLS_NAME:-localhost}
      LINTEL_KEY_FILE: /var/lib/lintel-keys/master.key
      LINTEL_HTTP_LISTEN: 0.0.0.0:8480
    ports: ["50051:50051", "8480:8480"]
    volumes:
      - data:/var/lib/lintel
      - keys:/var/lib/lintel-keys

  # Hands Prometheus the CA's certificate, and nothing else of the data folder.
  publish-ca:
    <<: *confined
    image: lintel:2.0.0
    pull_policy: never
    read_only: true
    network_mode: none
    entrypoint: [install, -m, "0644", /var/lib/lintel/tls/ca.crt, /var/lib/lintel-ca/ca.crt]
    healthcheck: { disable: true }
    depends_on:
      lintel: { condition: service_healthy }
    volumes:
      - data:/var/lib/lintel:ro
      - ca:/var/lib/lintel-ca

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    read_only: true
    ports: ["127.0.0.1:9090:9090"]
    depends_on:
      publish-ca: { condition: service_completed_successfully }
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - ca:/etc/lintel-ca:ro
      - metrics:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
    environment:
      # There is no account and so no password. Users of this machine may look, and change nothing.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/lintel.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/lintel.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/lintel.yml:ro
      - ./grafana/lintel.json:/etc/grafana/dashboards/lintel.json:ro

volumes:
  data:
  keys:
  ca:
  metrics:
