# promtool test rules rules_test.yaml. Each rule fires for the sick host, and not for the well one.
rule_files: [rules.yaml]
tests:
  - name: a host that is about to swap
    interval: 1m
    input_series:
      - {series: 'leakwatch_time_to_swap_seconds{instance="sick"}', values: 300 200 90}
      - {series: 'leakwatch_time_to_swap_seconds{instance="well"}', values: 3000 2000 900}
    alert_rule_test:
      - alertname: LeakwatchHostAboutToSwap
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical}
            exp_annotations:
              summary: sick will swap in 1m 30s
              description: "`leakwatch top` there names the test that is growing."

  - name: an OOM kill
    interval: 1m
    input_series:
      - {series: 'leakwatch_kills_total{instance="sick",by="oom_killer"}', values: 0 0 1}
      - {series: 'leakwatch_kills_total{instance="well",by="oom_killer"}', values: 4 4 0}
    alert_rule_test:
      - alertname: LeakwatchOomKill
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, severity: critical, by: oom_killer}
            exp_annotations:
              summary: The kernel killed a process for memory on sick
              description: "`leakwatch export` there names the culprit and the victim."

  - name: a run that died
    interval: 1m
    input_series:
      - {series: 'leakwatch_runs_total{instance="sick",verdict="died"}', values: 0 0 1}
      - {series: 'leakwatch_runs_total{instance="well",verdict="died"}', values: 2 2 2}
    alert_rule_test:
      - alertname: LeakwatchRunCutShort
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning, verdict: died}
            exp_annotations:
              summary: A test run on sick ended as died
              description: "`leakwatch runs` there lists it."

  - name: a run that leaked
    interval: 1m
    input_series:
      - {series: 'leakwatch_runs_total{instance="sick",verdict="leaks"}', values: 0 0 1}
      - {series: 'leakwatch_runs_total{instance="well",verdict="leaks"}', values: 2 2 2}
    alert_rule_test:
      - alertname: LeakwatchLeaksFound
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: sick, severity: info, verdict: leaks}
            exp_annotations:
              summary: Tests leaked on sick
              description: "`leakwatch runs` there lists the runs, and `leakwatch report` the tests."

  - name: an agent that is down, and one that restarted
    interval: 1m
    input_series:
      - {series: 'up{instance="sick",job="leakwatch"}', values: 0 0 0 0 0 0 0}
      - {series: 'up{instance="well",job="leakwatch"}', values: 1 1 1 1 1 0 0}
    alert_rule_test:
      - alertname: LeakwatchAgentDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning, job: leakwatch}
            exp_annotations:
              summary: The agent on sick does not answer

  - name: a loop that is stuck
    interval: 1m
    input_series:
      - {series: 'leakwatch_loop_lag_seconds{instance="sick"}', values: 0 60}
      - {series: 'leakwatch_loop_lag_seconds{instance="well"}', values: 0 1}
    alert_rule_test:
      - alertname: LeakwatchAgentStuck
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The agent on sick has stopped watching

  - name: lost events
    interval: 1m
    input_series:
      - {series: 'leakwatch_events_lost_total{instance="sick"}', values: 0 9}
      - {series: 'leakwatch_events_lost_total{instance="well"}', values: 9 9}
    alert_rule_test:
      - alertname: LeakwatchLosingEvents
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: Reports on sick are missing evidence

  - name: a store that fails, and one that recovered
    interval: 1m
    input_series:
      - {series: 'leakwatch_store_healthy{instance="sick"}', values: 0 0 0 0 0 0 0}
      - {series: 'leakwatch_store_healthy{instance="well"}', values: 0 0 0 1 1 1 1}
    alert_rule_test:
      - alertname: LeakwatchStoreFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The agent on sick cannot save runs

  - name: a shared store that is down, and one that was
    interval: 1m
    input_series:
      - {series: 'leakwatch_uploads_waiting{instance="sick"}', values: 1+1x20}
      - {series: 'leakwatch_uploads_waiting{instance="well"}', values: 1+0x10 0+0x10}
    alert_rule_test:
      - alertname: LeakwatchSharedStoreBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The shared store is not taking the runs of sick

  - name: settings that were refused
    interval: 1m
    input_series:
      - {series: 'leakwatch_settings_valid{instance="sick"}', values: 1 0}
      - {series: 'leakwatch_settings_valid{instance="well"}', values: 0 1}
    alert_rule_test:
      - alertname: LeakwatchSettingsRefused
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: sick, severity: warning}
            exp_annotations:
              summary: The agent on sick refused its new settings, and keeps the old
