rule_files: [../../web/alerts.yaml]
tests:
  - interval: 15s
    input_series:
      - {series: 'rouse_open_findings{instance="a", kind="deadlock"}', values: 0 0 1x20}
      - {series: 'rouse_open_findings{instance="b", kind="slow_broadcast"}', values: 0 1 0x20}
      - {series: 'rouse_oldest_queued_age_seconds{instance="a", pool="p"}', values: 0+15x22}
      - {series: 'rouse_oldest_queued_age_seconds{instance="b", pool="p"}', values: 0.1x22}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20s
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="RouseStuck", instance="a"}', value: 1}
          - {labels: '{alertname="RouseQueueIsOld", instance="a"}', value: 1}
