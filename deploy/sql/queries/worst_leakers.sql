-- The tests that leaked most this month. Pull requests are left out, since their leaks may never have been merged.
SELECT r.repository, t.test, t.package, t.finding_kind,
       count(DISTINCT t.run_id) AS leaking_runs,
       round(max(t.kept_bytes) / 1048576.0, 1) AS most_kept_mib,
       max(t.handles_left) AS most_handles_left,
       max(t.threads_left + t.processes_left) AS most_threads_and_processes_left,
       max(t.started_at) AS last_seen
FROM tests t JOIN runs r ON r.run_id = t.run_id AND r.day = t.day
WHERE t.day >= substr(CAST(current_date AS varchar), 1, 8) || '01'
  AND r.day >= substr(CAST(current_date AS varchar), 1, 8) || '01'
  AND t.severity = 'leak' AND NOT coalesce(r.pull_request, false)
  AND r.run_id NOT IN (SELECT shard_id FROM shards WHERE day >= substr(CAST(current_date AS varchar), 1, 8) || '01')
GROUP BY r.repository, t.test, t.package, t.finding_kind
ORDER BY most_kept_mib DESC, most_handles_left DESC, leaking_runs DESC, t.test
LIMIT 50;
