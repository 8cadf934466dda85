"""Hosts that share a folder: what they write, and what another reads. S3 is in test_shared_s3.py."""
import gzip
import json
import os
import shutil
import signal
import subprocess

import pytest

from ci_hosts import NEW_LEAK, OLD_LEAK, PULL_REQUEST, Hosts
from harness import LEAKWATCH, ROOT, wait_until
from schemas import check_schema

BASELINE = ("--baseline", "branch:main")


@pytest.fixture
def hosts(project):
    return Hosts(project)


def test_another_host_reads_runs_and_finds_the_commit_that_made_a_test_grow(hosts):
    reports = [
        hosts.report("run.json", f"tidy resize:{mib}", GITHUB_SHA=commit)
        for commit, mib in [("aaa", 4), ("bbb", 4), ("ccc", 60), ("ddd", 60)]
    ]
    other = hosts.report("run.json", OLD_LEAK, GITHUB_REPOSITORY="acme/é _~", GITHUB_REF_NAME="x/" * 60)
    ids = [report["run"]["id"] for report in reports]

    assert hosts.ask("runs") == [report["run"] for report in [other, *reversed(reports)]]
    assert [run["id"] for run in hosts.ask("runs", "--repository", "shop", "--limit", "2")] == ids[:1:-1]
    for flags in (["--verdict", "leaks"], ["--repository", "*/é _~"], ["--branch", "x/*"]):
        assert hosts.ask("runs", *flags) == [other["run"]]
    assert hosts.ask("runs", "--until", "1h") == [] and len(hosts.ask("runs", "--since", "1h")) == 5
    assert "acme/shop" in hosts.call("runs", "--shared").stdout
    assert f"{hosts.folder} can be read" in hosts.call("doctor").stdout
    assert hosts.ask("report") == other and hosts.ask("report", ids[0][:7]) == reports[0]
    assert [test["name"] for test in hosts.ask("compare", ids[0], ids[3])["moved"]] == ["resize"]

    check_schema("history", hosts.ask("history", "size"))
    assert (
        "It last changed at commit ccc (the run before was at bbb)"
        in hosts.call("history", "size", "--shared").stdout
    )
    for words, error in [
        (["history", "old"], "more than one test"),
        (["history", "nope"], "no run in it has a test"),
        (["report", "nope"], "has no run 'nope'"),
        (["export"], "has no incident yet"),
    ]:
        done = hosts.call(*words, "--shared")
        assert done.returncode == 125 and error in done.stderr


@pytest.mark.matrix
@pytest.mark.parametrize(
    "where", [{}, {"LEAKWATCH_SHARED_STORE": "", "host": "only"}], ids=["shared", "local"]
)
def test_the_baseline_is_the_latest_complete_run_of_that_job_on_that_branch(hosts, where):
    first = hosts.run(OLD_LEAK, *BASELINE, **where)
    assert first.returncode == 123 and "There is no baseline" in first.stderr
    for not_a_baseline in (
        {**PULL_REQUEST, "GITHUB_HEAD_REF": "main"},
        {"STATUS": "1"},
        {"GITHUB_JOB": "lint"},
        {"GITHUB_REF_NAME": "next"},
        {"GITHUB_REPOSITORY": "acme/fork"},
    ):
        hosts.run(f"{OLD_LEAK} {NEW_LEAK}", **not_a_baseline, **where)

    same = hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST, **where)
    assert same.returncode == 0 and "passes its baseline" in same.stderr and "of main at c1" in same.stderr
    worse = hosts.run(f"{OLD_LEAK} {NEW_LEAK}", *BASELINE, **PULL_REQUEST, **where)
    assert worse.returncode == 123 and "new.csv" in worse.stderr and "old.log" not in worse.stderr
    hosts.run("old_a old_b old_c", **where)
    assert hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST, **where).returncode == 123


def test_a_folder_that_cannot_be_written_fails_no_job_and_gets_the_run_later(hosts):
    hosts.folder.write_text("in the way")
    done = hosts.run(OLD_LEAK, host="a")
    assert done.returncode == 0 and "has not taken 1 upload" in done.stderr and len(hosts.spooled("a")) == 1
    gated = hosts.run(OLD_LEAK, *BASELINE, host="a", **PULL_REQUEST)
    assert (
        gated.returncode == 0
        and "no baseline can be read" in gated.stderr
        and "this host's store" in gated.stderr
    )
    hosts.folder.unlink()
    wait_until(lambda: hosts.run("tidy", host="a") and not hosts.spooled("a"))
    assert [run["verdict"] for run in hosts.ask("runs")][-2:] == ["leaks", "leaks"]


def test_a_store_that_is_misspelt_or_not_set_is_an_error(hosts, project):
    wrong = hosts.run("tidy", LEAKWATCH_SHARED_STORE="gs://builds")
    assert wrong.returncode == 125 and "LEAKWATCH_SHARED_STORE: 'gs://builds'" in wrong.stderr
    assert "no shared store is set" in hosts.call("runs", "--shared", LEAKWATCH_SHARED_STORE="").stderr
    assert "names no branch" in hosts.run("tidy", "--baseline", "branch:").stderr
    project.write(".leakwatch.yaml", f"shared_store: {hosts.folder}\n")
    hosts.run("tidy", LEAKWATCH_SHARED_STORE="")
    assert len(hosts.ask("runs", LEAKWATCH_SHARED_STORE="")) == 1


def test_damaged_objects_are_left_out_and_links_are_not_followed(hosts, project):
    good, bad = (hosts.report("run.json", OLD_LEAK)["run"]["id"] for _ in range(2))
    (entry,), (report,) = (list(hosts.folder.glob(f"v1/{part}/*/*{bad}*")) for part in ("runs", "reports"))
    for text in ("{", '{"id": "another"}', "[" * 5000, f'{{"id": "{bad}", "peak_bytes": 1e99}}'):
        entry.write_text(text)
        listed = hosts.call("runs", "--shared")
        assert listed.returncode == 0 and good in listed.stdout and bad not in listed.stdout
        assert "is left out" in listed.stderr
    entry.write_text(json.dumps({"id": bad, "host": "\x1b[2J", "command": "\n::error::x"}))
    shown = hosts.call("runs", "--shared").stdout
    assert bad in shown and "\x1b" not in shown and "\n::" not in shown

    whole = report.read_bytes()
    for content, error in [
        (whole[:200], "is cut short"),
        (b"text", "is not gzip"),
        (gzip.compress(b"[]"), "it is a list"),
    ]:
        report.write_bytes(content)
        assert error in hosts.call("report", bad, "--shared").stderr
    assert f"baseline is run {good}" in hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST).stderr

    elsewhere = project.base / "elsewhere"
    elsewhere.mkdir()
    shutil.rmtree(hosts.folder / "v1/reports")
    (hosts.folder / "v1/reports").symlink_to(elsewhere)
    assert "has not taken" in hosts.run("tidy").stderr and not any(elsewhere.iterdir())


def test_a_store_of_the_first_layout_opens_whole(hosts):
    hosts.variables["LEAKWATCH_SHARED_STORE"] = str(ROOT / "tests/fixtures/shared-store-1")
    assert [run["verdict"] for run in hosts.ask("runs")] == ["stopped", "leaks"]
    assert hosts.ask("report")["findings"][0]["kind"] == "ceiling"
    assert hosts.ask("export")["incident"] == hosts.ask("incidents")[0]
    assert hosts.ask("history", "old_a")["runs"][0]["handles_left"] == 1
    shutil.copytree(hosts.variables["LEAKWATCH_SHARED_STORE"], hosts.folder)
    done = hosts.run(OLD_LEAK, *BASELINE, **PULL_REQUEST, LEAKWATCH_SHARED_STORE=str(hosts.folder))
    assert done.returncode == 0 and "from the shared store" in done.stderr


def test_a_private_agent_shares_its_incident_before_the_job_ends(hosts):
    assert hosts.run("runaway:400", "--max-memory", "100M", mode="kernel").returncode == 124
    record = hosts.ask("export")
    check_schema("incident", record)
    assert record["incident"]["ended_at"] and record["incident"]["culprits"][0]["test"] == "runaway"
    assert hosts.ask("incidents") == [record["incident"]]
    assert "runaway" in hosts.call("export", "--shared", record["incident"]["id"][:5]).stdout


def test_the_service_shares_an_open_incident_and_then_its_end(hosts, project):
    hosts.folder.mkdir(mode=0o755)
    settings = project.write("host.yaml", f"shared_store: {hosts.folder}\ndiscovery: {{enabled: false}}\n")
    agent = project.start_agent("--config", settings, umask=0o077)
    unset = {"LEAKWATCH_SHARED_STORE": ""}
    assert hosts.run("runaway:400", "--max-memory", "100M", mode="kernel", **unset).returncode == 124
    (incident,) = wait_until(lambda: hosts.ask("incidents", **unset))
    assert incident["ended_at"] is None and "still open" in hosts.call("export", "--shared").stderr
    hosts.run("tidy", mode="kernel")
    assert [run["verdict"] for run in hosts.ask("runs")] == ["clean", "stopped"]

    agent.send_signal(signal.SIGTERM)
    assert agent.wait(30) == 0
    assert hosts.ask("incidents")[0]["ended_at"]
    assert all(path.stat().st_mode & 0o004 for path in hosts.folder.rglob("*"))


def test_a_job_shares_by_itself_where_the_service_has_no_store(hosts, project):
    project.start_agent("--config", project.write("host.yaml", "discovery: {enabled: false}\n"))
    assert hosts.run("runaway:400", "--max-memory", "100M", mode="kernel").returncode == 124
    assert (
        hosts.ask("report")["tests"][0]["name"]
        == hosts.ask("export")["incident"]["culprits"][0]["test"]
        == "runaway"
    )

    def job(number, *steps, **variables):
        for tests in steps:
            hosts.run(tests, mode="kernel", GITHUB_RUN_ID=number, LEAKWATCH_SHARED_STORE="", **variables)
        return hosts.call("job", "--no-github", *BASELINE, GITHUB_RUN_ID=number, **variables)

    assert "no baseline" in job("100", OLD_LEAK, NEW_LEAK).stderr
    done = job("101", OLD_LEAK, NEW_LEAK, **PULL_REQUEST)
    assert done.returncode == 0 and "from the shared store" in done.stderr and "2 unchanged" in done.stderr


def test_twenty_writers_share_one_folder(hosts, project):
    writers = [
        project.start(*hosts.command(), env=hosts.env(TESTS=f"test_{n}"), stderr=subprocess.PIPE)
        for n in range(20)
    ]
    while any(writer.poll() is None for writer in writers):
        for path in hosts.folder.glob("v1/**/*.json.gz"):
            gzip.decompress(path.read_bytes())
        assert "left out" not in hosts.call("runs", "--shared").stderr
    assert [writer.wait() for writer in writers] == [0] * 20
    wait_until(lambda: len(hosts.ask("runs")) == 20)
    assert not list(hosts.folder.rglob("*.part"))


def test_without_a_store_no_thread_is_started_and_no_spool_made(hosts, project):
    project.write("suite.sh", "cat /proc/$PPID/task/*/comm")
    assert hosts.run("", LEAKWATCH_SHARED_STORE="", host="a").stdout == f"{LEAKWATCH.name}\n"
    assert "spool" not in os.listdir(project.base / "host-a")
