-- The tests that have grown in the last 30 days, each with the commit at which it did. A test has grown if it went
-- a quarter and 8 MiB over all that it took before, or left more handles than ever, and has stayed there.
WITH by_commit AS (
  SELECT r.repository, r.job_name, r.branch, t.package, t.test, r.commit_id, min(r.started_at) AS first_run,
         min(greatest(t.peak_bytes, t.kept_bytes)) AS bytes, min(t.handles_left) AS handles
  FROM tests t JOIN runs r ON r.run_id = t.run_id AND r.day = t.day
  WHERE t.day >= substr(CAST(current_date - INTERVAL '30' DAY AS varchar), 1, 10)
    AND r.day >= substr(CAST(current_date - INTERVAL '30' DAY AS varchar), 1, 10)
    AND t.finished AND t.outcome <> 'skipped' AND NOT coalesce(r.pull_request, false)
  GROUP BY r.repository, r.job_name, r.branch, t.package, t.test, r.commit_id
), steps AS (
  SELECT *, lag(commit_id) OVER in_order AS commit_before,
         max(bytes) OVER earlier AS bytes_before, min(bytes) OVER from_here AS bytes_since,
         max(handles) OVER earlier AS handles_before, min(handles) OVER from_here AS handles_since
  FROM by_commit
  WINDOW in_order AS (PARTITION BY repository, job_name, branch, package, test ORDER BY first_run),
         earlier AS (PARTITION BY repository, job_name, branch, package, test ORDER BY first_run
                     ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
         from_here AS (PARTITION BY repository, job_name, branch, package, test ORDER BY first_run
                       ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
)
SELECT repository, job_name, branch, test, package, commit_before, commit_id, first_run,
       round(bytes_before / 1048576.0, 1) AS mib_before, round(bytes_since / 1048576.0, 1) AS mib_since,
       handles_before, handles_since
FROM steps
WHERE bytes_since - bytes_before > greatest(8 * 1048576, bytes_before / 4) OR handles_since > handles_before
ORDER BY bytes_since - bytes_before DESC, handles_since - handles_before DESC, test
LIMIT 50;
