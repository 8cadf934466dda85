-- The tables of a leakwatch shared store, for Athena. docs/sql.md says what each column means.
-- Replace s3://BUCKET/PREFIX, and run one statement at a time. Partitions are projected, so no crawler is needed.

CREATE EXTERNAL TABLE runs (
  `run_id` string, `started_at` timestamp, `seconds` double, `host` string, `ci_system` string,
  `repository` string, `job_name` string, `job_id` string, `job_url` string, `shard` string, `branch` string,
  `commit_id` string, `pull_request` boolean, `command` string, `watch_mode` string, `verdict` string,
  `exit_status` bigint, `complete` boolean, `peak_bytes` bigint, `peak_handles` bigint,
  `container_peak_bytes` bigint, `test_count` bigint, `finding_count` bigint, `events_lost` bigint,
  `oom_kills` bigint, `workers` bigint, `workers_that_fit` bigint, `shard_count` bigint)
PARTITIONED BY (`day` string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://BUCKET/PREFIX/v1/tables/runs/'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'date',
  'projection.day.format' = 'yyyy-MM-dd', 'projection.day.range' = 'NOW-3YEARS,NOW');

CREATE EXTERNAL TABLE tests (
  `run_id` string, `started_at` timestamp, `test` string, `package` string, `outcome` string,
  `finished` boolean, `nested` boolean, `seconds` double, `cpu_seconds` double, `peak_bytes` bigint,
  `kept_bytes` bigint, `container_peak_bytes` bigint, `handles_left` bigint, `threads_left` bigint,
  `processes_left` bigint, `finding_kind` string, `severity` string)
PARTITIONED BY (`day` string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://BUCKET/PREFIX/v1/tables/tests/'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'date',
  'projection.day.format' = 'yyyy-MM-dd', 'projection.day.range' = 'NOW-3YEARS,NOW');

CREATE EXTERNAL TABLE findings (
  `run_id` string, `started_at` timestamp, `kind` string, `severity` string, `subject` string, `what` string,
  `thing_count` bigint, `bytes` bigint, `test` string, `test_count` bigint, `victim_count` bigint,
  `allowed` boolean, `origin_function` string, `origin_file` string, `origin_line` bigint)
PARTITIONED BY (`day` string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://BUCKET/PREFIX/v1/tables/findings/'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'date',
  'projection.day.format' = 'yyyy-MM-dd', 'projection.day.range' = 'NOW-3YEARS,NOW');

CREATE EXTERNAL TABLE shards (
  `run_id` string, `shard_id` string, `started_at` timestamp, `seconds` double, `host` string, `verdict` string,
  `peak_bytes` bigint, `test_count` bigint)
PARTITIONED BY (`day` string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://BUCKET/PREFIX/v1/tables/shards/'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'date',
  'projection.day.format' = 'yyyy-MM-dd', 'projection.day.range' = 'NOW-3YEARS,NOW');

CREATE EXTERNAL TABLE incidents (
  `incident_id` string, `started_at` timestamp, `seconds` double, `host` string, `kind` string,
  `memory_scope` string, `total_bytes` bigint, `limit_bytes` bigint, `oom_kills` bigint, `run_id` string,
  `culprit_test` string, `culprit_command` string, `culprit_bytes` bigint, `repository` string,
  `job_name` string, `job_url` string, `branch` string, `commit_id` string)
PARTITIONED BY (`day` string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'
LOCATION 's3://BUCKET/PREFIX/v1/tables/incidents/'
TBLPROPERTIES ('projection.enabled' = 'true', 'projection.day.type' = 'date',
  'projection.day.format' = 'yyyy-MM-dd', 'projection.day.range' = 'NOW-3YEARS,NOW');
