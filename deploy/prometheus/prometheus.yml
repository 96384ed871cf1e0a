# Merge this into your own prometheus.yml. The rules rely on the two job names. Keep either job, or both.
rule_files:
  - floorwatch.rules.yml

scrape_configs:
  # One target covers every flat, also those that Prometheus cannot reach.
  - job_name: floorwatch-desk
    scrape_interval: 15s
    basic_auth:
      username: prometheus
      password_file: /etc/prometheus/floorwatch-desk-password
    static_configs:
      - targets: ["127.0.0.1:8438"]

  - job_name: floorwatch
    scrape_interval: 30s
    basic_auth:
      username: prometheus
      password_file: /etc/prometheus/floorwatch-password
    static_configs:
      - targets: ["flat12.local:8437"]
