-- Kills for memory in the last 30 days, by the repository whose job caused them. An incident that never ended
-- most likely took its host with it.
SELECT CASE WHEN repository = '' THEN '(no job)' ELSE repository END AS repository,
       sum(oom_kills) AS oom_kills,
       count(*) AS incidents,
       count_if(seconds IS NULL OR kind = 'host_down') AS never_ended,
       count(DISTINCT host) AS hosts,
       max_by(coalesce(culprit_test, culprit_command), culprit_bytes) AS largest_culprit,
       round(max(culprit_bytes) / 1048576.0) AS its_mib
FROM incidents
WHERE day >= substr(CAST(current_date - INTERVAL '30' DAY AS varchar), 1, 10)
  AND (oom_kills > 0 OR kind = 'host_down' OR (kind = 'pressure' AND seconds IS NULL))
GROUP BY 1
ORDER BY 2 DESC, 3 DESC, 1;
