-- The tables of a leakwatch shared store, as views for DuckDB. docs/sql.md says what each column means.
--
--   LEAKWATCH_SHARED_STORE=/mnt/ci/leakwatch duckdb -init duckdb.sql -f queries/worst_leakers.sql

CREATE OR REPLACE TEMP MACRO leakwatch_table(name, column_types) AS TABLE
  FROM read_json(rtrim(getenv('LEAKWATCH_SHARED_STORE'), '/') || '/v1/tables/' || name || '/*/*.json.gz',
                 format = 'newline_delimited', columns = column_types,
                 hive_partitioning = true, hive_types = {'day': 'VARCHAR'});

CREATE OR REPLACE TEMP VIEW runs AS FROM leakwatch_table('runs', {
  run_id: 'VARCHAR', started_at: 'TIMESTAMP', seconds: 'DOUBLE', host: 'VARCHAR', ci_system: 'VARCHAR',
  repository: 'VARCHAR', job_name: 'VARCHAR', job_id: 'VARCHAR', job_url: 'VARCHAR', shard: 'VARCHAR',
  branch: 'VARCHAR', commit_id: 'VARCHAR', pull_request: 'BOOLEAN', command: 'VARCHAR', watch_mode: 'VARCHAR',
  verdict: 'VARCHAR', exit_status: 'BIGINT', complete: 'BOOLEAN', peak_bytes: 'BIGINT', peak_handles: 'BIGINT',
  container_peak_bytes: 'BIGINT', test_count: 'BIGINT', finding_count: 'BIGINT', events_lost: 'BIGINT',
  oom_kills: 'BIGINT', workers: 'BIGINT', workers_that_fit: 'BIGINT', shard_count: 'BIGINT'});

CREATE OR REPLACE TEMP VIEW tests AS FROM leakwatch_table('tests', {
  run_id: 'VARCHAR', started_at: 'TIMESTAMP', test: 'VARCHAR', package: 'VARCHAR', outcome: 'VARCHAR',
  finished: 'BOOLEAN', nested: 'BOOLEAN', seconds: 'DOUBLE', cpu_seconds: 'DOUBLE', peak_bytes: 'BIGINT',
  kept_bytes: 'BIGINT', container_peak_bytes: 'BIGINT', handles_left: 'BIGINT', threads_left: 'BIGINT',
  processes_left: 'BIGINT', finding_kind: 'VARCHAR', severity: 'VARCHAR'});

CREATE OR REPLACE TEMP VIEW findings AS FROM leakwatch_table('findings', {
  run_id: 'VARCHAR', started_at: 'TIMESTAMP', kind: 'VARCHAR', severity: 'VARCHAR', subject: 'VARCHAR',
  what: 'VARCHAR', thing_count: 'BIGINT', bytes: 'BIGINT', test: 'VARCHAR', test_count: 'BIGINT',
  victim_count: 'BIGINT', allowed: 'BOOLEAN', origin_function: 'VARCHAR', origin_file: 'VARCHAR',
  origin_line: 'BIGINT'});

CREATE OR REPLACE TEMP VIEW shards AS FROM leakwatch_table('shards', {
  run_id: 'VARCHAR', shard_id: 'VARCHAR', started_at: 'TIMESTAMP', seconds: 'DOUBLE', host: 'VARCHAR',
  verdict: 'VARCHAR', peak_bytes: 'BIGINT', test_count: 'BIGINT'});

CREATE OR REPLACE TEMP VIEW incidents AS FROM leakwatch_table('incidents', {
  incident_id: 'VARCHAR', started_at: 'TIMESTAMP', seconds: 'DOUBLE', host: 'VARCHAR', kind: 'VARCHAR',
  memory_scope: 'VARCHAR', total_bytes: 'BIGINT', limit_bytes: 'BIGINT', oom_kills: 'BIGINT', run_id: 'VARCHAR',
  culprit_test: 'VARCHAR', culprit_command: 'VARCHAR', culprit_bytes: 'BIGINT', repository: 'VARCHAR',
  job_name: 'VARCHAR', job_url: 'VARCHAR', branch: 'VARCHAR', commit_id: 'VARCHAR'});
