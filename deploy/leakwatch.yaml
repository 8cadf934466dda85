# Settings of the leakwatch service. Each is shown with its default, or with an example where it is
# off by default. Sizes are binary (6G, 6 GiB), and memory may be a share of the host's (80%).
#
# Check with `leakwatch agent --check`, and apply with `systemctl reload leakwatch`.

## Ceilings that stop a run. Off by default. A project or a flag can tighten them, never loosen them.
#guards:
#  max_memory: 80%
#  max_handles: 50000
#  stall: 30m
#  linger: 5m
#  dry_run: true          # report a breach, and let the run go on
#  count_containers: true # toward max_memory

## What makes a finding. A project's .leakwatch.yaml may set its own.
#thresholds:
#  memory: 96M            # kept by one test, by related tests, or across the suite
#  step: 1M               # a test that keeps less is not blamed by name
#  tests: 3               # what is left by this many tests is a leak
#  count: 20              # and so is what is left this many times

## Findings that are only notes on this host.
#allow:
#  - kind: processes
#    what: "*sccache*"
#    reason: the compiler cache is meant to outlive its job

## Limits that fail a gate, for the tests that a pattern matches or, without one, for each run.
#budgets:
#  - peak: 8G

## Known runners are found with no rule. A process that matches every pattern of a rule is a run too.
#discovery:
#  enabled: true
#  rules:
#    - name: nightly
#      command: "*/run-nightly*"
#      user: ci
#      cgroup: "/system.slice/*runner*"
#      environment: CI=true
#    - user: benchmarks
#      ignore: true

## The oldest runs go first, and incidents last.
#store:
#  max_size: 1G
#  max_age: 30d

## Runs and incidents also go to this folder or bucket. S3 takes the AWS_* variables of the service.
#shared_store: s3://builds/leakwatch

## Alerts always go to the log. These URLs are credentials, so keep this file from other users.
#alerts:
#  enabled: true
#  stop_culprit: false    # stop the run that a critical alert blames
#  webhook: https://alerts.example/leakwatch
#  slack: https://slack.example/services/T0/B0/KEY
#  alertmanager: http://127.0.0.1:9093
#  command: [/usr/local/bin/page-someone]

## Prometheus. Off by default. A bare port is on loopback; 0.0.0.0:9464 is on every interface.
#metrics:
#  listen: 9464

## Runs and tests as spans, over OTLP/HTTP. Off by default.
#otlp:
#  endpoint: http://127.0.0.1:4318

#container_mount: /var/lib/leakwatch/mount  # for jobs in containers to mount at /leakwatch

#log_level: info          # debug, info, warning or error
