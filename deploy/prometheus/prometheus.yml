global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: lintel
    scheme: https
    tls_config: { ca_file: /etc/lintel-ca/ca.crt }
    static_configs:
      - targets: ["lintel:9464"]
