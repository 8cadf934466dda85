-- The memory that each job's runner needs, from the last 30 days: the highest peak of a run with its containers, a
-- quarter more, and 1 GiB for the system, rounded up to a power of two. A sharded job needs what its largest shard
-- does. Only runs that reached their end set the size; where some were killed for memory, it may be too small.
WITH sized AS (
  SELECT repository, job_name, oom_kills,
         CASE WHEN verdict NOT IN ('died', 'stopped') THEN peak_bytes + container_peak_bytes END AS bytes
  FROM runs
  WHERE day >= substr(CAST(current_date - INTERVAL '30' DAY AS varchar), 1, 10)
    AND run_id NOT IN (SELECT shard_id FROM shards
                       WHERE day >= substr(CAST(current_date - INTERVAL '30' DAY AS varchar), 1, 10))
)
SELECT repository, job_name, count(*) AS runs,
       round(avg(bytes) / 1048576.0) AS mean_peak_mib,
       round(max(bytes) / 1048576.0) AS highest_peak_mib,
       count_if(oom_kills > 0) AS runs_killed_for_memory,
       CAST(power(2, ceil(log2(max(bytes) * 1.25 / 1073741824 + 1))) AS bigint) AS runner_gib
FROM sized
GROUP BY repository, job_name
ORDER BY runner_gib DESC NULLS FIRST, repository, job_name;
