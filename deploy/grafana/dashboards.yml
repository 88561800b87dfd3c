apiVersion: 1
providers:
  - name: Lintel
    type: file
    options:
      path: /etc/grafana/dashboards
