# Labels never name a test. `leakwatch export` on the host that an alert names does.
groups:
  - name: leakwatch
    rules:
      - alert: LeakwatchHostAboutToSwap
        expr: min without (scope) (leakwatch_time_to_swap_seconds) < 120
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} will swap in {{ $value | humanizeDuration }}"
          description: "`leakwatch top` there names the test that is growing."

      - alert: LeakwatchOomKill
        expr: increase(leakwatch_kills_total{by="oom_killer"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The kernel killed a process for memory on {{ $labels.instance }}"
          description: "`leakwatch export` there names the culprit and the victim."

      - alert: LeakwatchRunCutShort
        expr: increase(leakwatch_runs_total{verdict=~"died|stopped"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A test run on {{ $labels.instance }} ended as {{ $labels.verdict }}"
          description: "`leakwatch runs` there lists it."

      - alert: LeakwatchLeaksFound
        expr: increase(leakwatch_runs_total{verdict="leaks"}[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: "Tests leaked on {{ $labels.instance }}"
          description: "`leakwatch runs` there lists the runs, and `leakwatch report` the tests."

  - name: leakwatch-agent
    rules:
      - alert: LeakwatchAgentDown
        expr: up{job="leakwatch"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} does not answer"

      - alert: LeakwatchAgentStuck
        expr: leakwatch_loop_lag_seconds > 30
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} has stopped watching"

      - alert: LeakwatchLosingEvents
        expr: increase(leakwatch_events_lost_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Reports on {{ $labels.instance }} are missing evidence"

      - alert: LeakwatchStoreFailing
        expr: leakwatch_store_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} cannot save runs"

      - alert: LeakwatchSharedStoreBehind
        expr: leakwatch_uploads_waiting > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The shared store is not taking the runs of {{ $labels.instance }}"

      - alert: LeakwatchSettingsRefused
        expr: leakwatch_settings_valid == 0
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.instance }} refused its new settings, and keeps the old"
