"""How many workers fit. A ceiling stands in for a cgroup's limit, which only the guests' tests may change."""
import json

from harness import MIB
from schemas import check_schema

# Each worker holds its memory until the number that should overlap have taken theirs.
WORKER = """
    import os, sys, time
    name, together = "test_" + sys.argv[1], int(sys.argv[2])
    os.access("/dev/null/leakwatch/1/begin/" + name, 0)
    held = b"x" * (50 << 20)
    open(name + ".holds", "w").close()
    while sum(file.endswith(".holds") for file in os.listdir()) < together:
        time.sleep(0.01)
    del held
    os.access("/dev/null/leakwatch/1/end/" + name, 0)
"""


def watch_workers(project, count, *flags):
    project.write("worker.py", WORKER)
    job = f"rm -f *.holds; seq {count} | xargs -P{count} -I@ python3 -S worker.py @ {count}"
    return project.watch("sh", "-c", job, flags=["--max-memory", "150M", "--dry-run", *flags])


def test_too_many_workers_reach_every_format_and_the_advised_number_fit(project):
    project.env.update(GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(project.path / "step.md"))
    crowded = watch_workers(project, 4)
    check_schema("report", crowded.report)
    assert crowded.report["run"]["parallelism"]["fit"] == 2
    workers = crowded.report["workers"]
    assert sorted(worker["tests_at_run_peak"] for worker in workers) == [[f"test_{n}"] for n in range(1, 5)]
    assert all(50 * MIB < worker["peak_bytes"] < 60 * MIB for worker in workers)
    assert "Run with 2 workers" in crowded.findings("ceiling", "suspect")[0]["advice"]
    assert "At the peak: test_" in crowded.stderr
    assert "too many workers::4 workers at once" in crowded.stdout + crowded.stderr
    for name in ("text", "markdown", "html", "junit"):
        assert "2 fit under the ceiling of 150 MiB" in project.leakwatch("report", "--format", name).stdout
    assert json.loads(project.leakwatch("report", "--format", "json").stdout)["workers"] == workers

    advised = watch_workers(project, 2)
    assert advised.verdict == "clean"
    assert "worker" not in advised.stderr
    ids = [run.report["run"]["id"] for run in (crowded, advised)]
    assert "4 → 2" in project.leakwatch("compare", *ids).stdout
