# Example Prometheus alert rules for services that use rouse. Add this file to `rule_files`, and
# suit the thresholds to your service.
groups:
  - name: rouse
    rules:
      - alert: RouseStuck
        expr: rouse_open_findings{kind=~"lost_wakeup|deadlock"} > 0
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has a {{ $labels.kind }}"
          description: It will not recover by itself. Run `rouse save` on it before a restart.

      - alert: RouseStalled
        expr: rouse_open_findings{kind!~"lost_wakeup|deadlock"} > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has had an open {{ $labels.kind }} for two minutes"
          description: The dashboard, or `rouse doctor`, names the cause.

      - alert: RouseQueueIsOld
        expr: rouse_oldest_queued_age_seconds > 5
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            Work in pool {{ $labels.pool }} on {{ $labels.instance }} has waited
            {{ $value | humanizeDuration }}

      - alert: RouseBroadcastsAreSlow
        expr: histogram_quantile(0.99, rate(rouse_broadcast_duration_seconds_bucket[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            1% of broadcasts in pool {{ $labels.pool }} on {{ $labels.instance }} take over
            {{ $value | humanizeDuration }}

      - alert: RouseWakesAreSlow
        expr: histogram_quantile(0.99, rate(rouse_wake_latency_seconds_bucket[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Workers of pool {{ $labels.pool }} on {{ $labels.instance }} wake late
          description: Look for an overloaded machine or a CPU quota.

      - alert: RouseDetachedWorkFails
        expr: increase(rouse_failures_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: Detached work in pool {{ $labels.pool }} on {{ $labels.instance }} has failed
