"""`leakwatch merge`, on the reports of real shards."""
import json

import pytest

from ci_hosts import OLD_LEAK, PULL_REQUEST, Hosts
from harness import PYTEST
from schemas import check_schema

SHARDED = """
    import pytest
    kept, log = [], []

    def connect():
        kept.append(open(__file__))

    @pytest.fixture(autouse=True)
    def lazy_log():
        if not log:
            log.append(open("/etc/passwd"))

    @pytest.mark.parametrize("n", range(6))
    def test_leaks(n):
        connect()

    @pytest.mark.parametrize("n", range(6))
    def test_keeps(n):
        kept.append(b"x" * (3 << 20))
"""


@pytest.fixture
def hosts(project):
    return Hosts(project, LEAKWATCH_SHARED_STORE="")


def read(project, name):
    return json.loads((project.path / name).read_text())


def test_what_is_rare_in_each_shard_is_a_leak_over_all(project):
    for shard, cases in enumerate(["0 or 1", "2 or 3", "4 or 5"]):
        checkout = project.write(f"{'abc'[shard]}/test_shop.py", SHARDED).parent
        done = project.leakwatch(
            "run",
            "--mode",
            "basic",
            "--fail-on",
            "suspect",
            "--json",
            f"../{shard}.json",
            "--",
            *PYTEST,
            "-k",
            cases,
            cwd=checkout,
        )
        assert done.returncode == 0, done.stderr

    done = project.leakwatch(
        "merge", "2.json", "0.json", "1.json", "0.json", "-o", "all.json", "--fail-on", "leak"
    )
    assert done.returncode == 123 and "merged from 3 shards" in done.stderr and "counts once" in done.stderr
    merged = read(project, "all.json")
    check_schema("report", merged)
    assert sorted(
        (finding["kind"], finding["severity"], len(finding["tests"])) for finding in merged["findings"]
    ) == [("handles", "leak", 6), ("handles", "note", 3), ("memory", "leak", 6)]
    assert len(merged["tests"]) == merged["run"]["test_count"] == 12
    assert merged["run"]["peak_bytes"] == max(
        read(project, f"{n}.json")["run"]["peak_bytes"] for n in range(3)
    )

    for name in ("text", "markdown", "junit", "html", "perfetto"):
        assert project.leakwatch("report", "all.json", "--format", name, "-o", name).returncode == 0
    assert all(shard["id"] in (project.path / "text").read_text() for shard in merged["run"]["shards"])
    assert (project.path / "junit").read_text().count("<failure") == 12
    whole = project.leakwatch(
        "run",
        "--mode",
        "basic",
        "--baseline",
        "../all.json",
        "--json",
        "../whole.json",
        "--",
        *PYTEST,
        cwd=project.path / "a",
    )
    assert whole.returncode == 0, whole.stderr
    changes = json.loads(project.leakwatch("compare", "whole.json", "all.json", "--json").stdout)["findings"]
    assert changes and {change["change"] for change in changes} <= {"same"}


def test_a_missing_shard_fails_however_it_is_missing(hosts, project):
    hosts.report("1.json", "one")
    hosts.report("2.json", "two")
    project.write("cut.json", (project.path / "2.json").read_text()[:500])
    assert project.leakwatch("merge", "1.json", "2.json", "--expect", "2", "-o", "all.json").returncode == 0
    for others in ([], ["1.json"], ["absent.json"], ["cut.json"]):
        done = project.leakwatch("merge", "1.json", *others, "--expect", "2", "-o", "part.json")
        assert done.returncode == 125 and "1 of the 2 expected shards is missing" in done.stderr
        assert read(project, "part.json")["run"]["partial"]
    assert project.leakwatch("merge", "part.json", "--fail-on", "leak").returncode == 125
    late = project.leakwatch("merge", "part.json", "2.json", "--fail-on", "leak")
    assert late.returncode == 0 and json.loads(late.stdout) == read(project, "all.json")

    uncounted = project.leakwatch("merge", "1.json", "cut.json", "-o", "none.json")
    assert uncounted.returncode == 125 and "cut.json is cut short" in uncounted.stderr
    assert not (project.path / "none.json").exists()


def test_a_sharded_job_is_held_against_the_merged_run_of_main(project):
    hosts = Hosts(project)

    def pipeline(commit, shards, **variables):
        for number, tests in enumerate(shards):
            hosts.report(f"{number}.json", tests, GITHUB_SHA=commit, **variables)
        return hosts.call(
            "merge",
            "0.json",
            "1.json",
            "--expect",
            "2",
            "--baseline",
            "branch:main",
            "-o",
            "all.json",
            GITHUB_JOB="gate",
            GITHUB_SHA=commit,
            **variables,
        )

    first = pipeline("c1", [OLD_LEAK, "tidy"])
    assert first.returncode == 123 and "no baseline" in first.stderr
    merged = read(project, "all.json")["run"]["id"]
    moved = pipeline("c2", ["old_a+old.log tidy", "old_b+old.log old_c+old.log"], **PULL_REQUEST)
    assert moved.returncode == 0 and f"baseline is run {merged}" in moved.stderr
    assert pipeline("c3", [OLD_LEAK, "tidy+new.csv"], **PULL_REQUEST).returncode == 123
    assert hosts.run(OLD_LEAK, "--baseline", "branch:main", **PULL_REQUEST).returncode == 0
    assert len(hosts.ask("history", "old_a", "--branch", "main")["runs"]) == 1
