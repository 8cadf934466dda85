"""compare, --baseline, history and the filters of runs, on real runs."""

import json
import re

import pytest
from harness import PYTEST
from schemas import check_schema

DATABASE_SUITE = """
    import atexit, os, sqlite3
    import pytest

    @pytest.mark.parametrize("n", range(6))
    def test_saves(tmp_path, n):
        db = sqlite3.connect(tmp_path / "state.db")
        db.execute("pragma journal_mode=wal")
        db.execute("pragma synchronous=off")
        db.execute("create table t(x)")
        atexit.register(db.close)
        if os.environ.get("FIXED"):
            db.close()
"""

# 400 old leaks, and a pool, a log file and a cache that fall to whichever tests come first.
OLD_LEAKY_SUITE = """
    import os, socket
    import pytest

    held, pool, shared = [], [], {}

    @pytest.mark.parametrize("n", range(20))
    def test_old(n):
        held.extend(open(__file__) for _ in range(20))

    @pytest.mark.parametrize("n", range(20))
    def test_pooled(n):
        if len(pool) < 5:
            pool.append(socket.socket())
        if "log" not in shared:
            shared["log"] = open("app.log", "w")

    def warm():
        if "cache" not in shared:
            shared["cache"] = b"x" * (110 << 20)

    def test_prices(): warm()
    def test_stock(): warm()
    def test_orders(): warm()

    def test_tidy():
        if os.environ.get("ONE_MORE"):
            held.append(open(__file__))
"""

SHUFFLE = """
    import os, random

    def pytest_collection_modifyitems(items):
        random.Random(os.environ["SEED"]).shuffle(items)
"""


def with_env(project, **variables):
    return {"env": {**project.env, **variables}}


@pytest.mark.long
def test_a_fix_compares_as_fixed_and_its_reverse_fails_the_baseline(project):
    leaky = project.watch_pytest(DATABASE_SUITE)
    fixed = project.watch_pytest(DATABASE_SUITE, **with_env(project, FIXED="1"))
    check_schema("report", leaky.report)
    project.write("leaky.json", json.dumps(leaky.report))
    project.write("fixed.json", json.dumps(fixed.report))

    text = project.leakwatch("compare", leaky.report["run"]["id"], "fixed.json").stdout
    assert text.startswith("fixed:") and re.search(r"fixed .*state\.db.* 18 handles → 0", text)
    assert (
        "| fixed |" in project.leakwatch("compare", "leaky.json", "fixed.json", "--format", "markdown").stdout
    )
    comparison = json.loads(project.leakwatch("compare", "leaky.json", "fixed.json", "--json").stdout)
    check_schema("comparison", comparison)
    assert (comparison["before"]["handles_left"], comparison["after"]["handles_left"]) == (18, 0)
    assert {test["name"] for test in comparison["moved"]} == {test["name"] for test in leaky.tests}

    assert project.watch(*PYTEST, flags=["--baseline", "fixed.json"]).status == 123
    forward = project.watch(*PYTEST, flags=["--baseline", "leaky.json"], **with_env(project, FIXED="1"))
    assert forward.status == 0 and re.search(r"fixed: .*state\.db", forward.stderr)


@pytest.mark.long
def test_twenty_shuffled_reruns_pass_their_own_baseline_and_one_more_leak_does_not(project):
    project.start_agent()
    project.write("conftest.py", SHUFFLE)
    baseline = project.watch_pytest(OLD_LEAKY_SUITE, **with_env(project, SEED="baseline"))
    project.write("baseline.json", json.dumps(baseline.report))

    blamed = set()
    for seed in range(20):
        workers = ["-n", "2"] if seed % 10 == 0 else ["-p", "no:xdist"]
        rerun = project.watch(
            *PYTEST,
            *workers,
            flags=["--baseline", "baseline.json", "--fail-on", "suspect"],
            **with_env(project, SEED=str(seed)),
        )
        assert (rerun.status, rerun.verdict) == (0, "leaks"), rerun.stderr
        blamed |= rerun.blamed("memory")
    assert blamed == {"test_prices", "test_stock", "test_orders"}, "the shuffle did not move the blame"

    worse = project.watch(
        *PYTEST,
        flags=["--baseline", "baseline.json", "--junit", "out.xml"],
        **with_env(project, SEED="0", ONE_MORE="1"),
    )
    assert worse.status == 123
    assert "test_tidy" in worse.stderr and "test_old" not in worse.stderr
    assert (project.path / "out.xml").read_text().count("<failure") == 1


@pytest.mark.parametrize(
    "content, complaint",
    [
        ('{"schema": 1, "run": {"id": "a", "verd', "is cut short"),
        ('{"version": 3, "files": []}', "is not a leakwatch report"),
        ("<testsuites/>", "is not a leakwatch report"),
        ("", "is empty"),
    ],
)
def test_a_bad_report_is_refused_before_anything_runs(project, content, complaint):
    project.write("bad.json", content)
    for words in [
        ("compare", "bad.json", "bad.json"),
        ("run", "--baseline", "bad.json", "--", "touch", "ran"),
    ]:
        refused = project.leakwatch(*words)
        assert refused.returncode == 125 and f"bad.json {complaint}" in refused.stderr
    assert not (project.path / "ran").exists()


@pytest.mark.long
def test_history_names_the_commit_where_a_test_changed(project):
    git = ["git", "-c", "user.name=ci", "-c", "user.email=ci@example.org"]
    project.call(*git, "init", "-b", "main")
    commits = []
    for fixed in ["1", "1", "", ""]:
        project.call(*git, "commit", "--allow-empty", "-m", "next")
        commits.append(project.call(*git, "rev-parse", "HEAD").stdout.strip())
        project.watch_pytest(DATABASE_SUITE, **with_env(project, FIXED=fixed))
        project.call(*git, "pack-refs", "--all")

    text = project.leakwatch("history", "test_saves[3]", "--branch", "main").stdout
    assert f"at commit {commits[2][:10]} (the run before was at {commits[1][:10]}): handles 0 → 3" in text
    history = json.loads(project.leakwatch("history", "test_suite.py::test_saves[3]", "--json").stdout)
    check_schema("history", history)
    assert [run["handles_left"] for run in history["runs"]] == [3, 3, 0, 0]
    assert "more than one test" in project.leakwatch("history", "test_saves").stderr
    assert "no recorded run" in project.leakwatch("history", "test_saves[3]", "--branch", "other").stderr


def test_runs_are_filtered(project):
    project.start_agent()
    ids = []
    for repository, branch, script in [
        ("acme/shop", "main", "leakwatch mark begin t; leakwatch mark end t; :"),
        ("acme/shop", "fix/db", "leakwatch mark begin t; kill -9 $$"),
        ("acme/web", "main", "true"),
    ]:
        job = with_env(project, GITLAB_CI="1", CI_PROJECT_PATH=repository, CI_COMMIT_REF_NAME=branch)
        ids.append(project.watch("sh", "-c", script, **job).report["run"]["id"])

    def found(*flags):
        return sorted(
            ids.index(run["id"]) for run in json.loads(project.leakwatch("runs", "--json", *flags).stdout)
        )

    assert found("--verdict", "died", "--since", "7d") == [1]
    assert found("--verdict", "clean,no_tests") == [0, 2]
    assert found("--repository", "shop") == [0, 1]
    assert found("--repository", "acme/*", "--branch", "main") == [0, 2]
    assert found("--until", "1h") == found("--until", "2001-02-03") == []
    assert found("--since", "2001-02-03T04:05") == [0, 1, 2]
    assert "not an age or a date" in project.leakwatch("runs", "--since", "2026-02-30").stderr


def test_leftovers_that_pile_up_are_shown_as_a_trend(project):
    script = "leakwatch mark begin t; sleep 60 >/dev/null 2>&1 & leakwatch mark end t; :"
    try:
        listings = []
        for _ in range(3):
            project.watch("sh", "-c", script)
            listings.append(project.leakwatch("leftovers").stdout)
    finally:
        project.leakwatch("leftovers", "--remove")
    assert "pile up" not in listings[1]
    assert "They pile up: 3 runs" in listings[2] and "3 of the 3 come from t." in listings[2]
    assert [len(bar) for bar in re.findall("#+", listings[2])] == [8, 16, 24]
