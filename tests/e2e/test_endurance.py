"""A run at its worst must leave the agent bounded, and the run beside it right."""
import contextlib
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from core_checks import NEIGHBOUR, WORKLOADS, check_counted_or_confessed, check_neighbour
from harness import LEAKWATCH, memory_mib, wait_until


def start_storm(project, storm, count):
    suite = project.compile_c((WORKLOADS / "storm.c").read_text(), f"-I{WORKLOADS}")
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return project.start(LEAKWATCH, "run", "--json", "storm.json", "--", suite, storm, count, **pipes)


def end_storm(project, stormy):
    summary = stormy.communicate(timeout=300)[1]
    assert stormy.returncode == 0, summary
    return json.loads((project.path / "storm.json").read_text()), summary


@pytest.mark.matrix
@pytest.mark.parametrize(
    "storm, count, figure",
    [
        ("forks", 5000, "processes_started"),
        ("handles", 15_000, "handles_left"),
        ("threads", 5000, "threads_left"),
        ("markers", 30_000, None),
    ],
)
def test_a_storm_is_counted_or_confessed_and_harms_no_other_run(project, storm, count, figure):
    agent = project.start_agent(stderr=subprocess.DEVNULL)
    stormy = start_storm(project, storm, count)
    check_neighbour(project.watch("bash", "-c", NEIGHBOUR).report)
    check_counted_or_confessed(*end_storm(project, stormy), figure, count)
    assert memory_mib(agent.pid, "VmHWM") < 256


@pytest.mark.long
def test_one_run_cannot_fill_the_table_of_descriptors(project):
    project.start_agent(stderr=subprocess.DEVNULL)
    stormy = start_storm(project, "shadows", 90)
    assert stormy.stdout.readline() == "blown\n"
    check_neighbour(project.watch("bash", "-c", NEIGHBOUR).report)
    report, summary = end_storm(project, stormy)
    assert report["run"]["verdict"] != "clean" and "handle_table_full" in summary


@pytest.mark.long
def test_the_memory_of_a_large_run_is_given_back(project):
    agent = project.start_agent(stderr=subprocess.DEVNULL)
    before = memory_mib(agent.pid, "RssAnon")
    tests = 'for n in range(60_000): os.access(f"/dev/null/leakwatch/1/begin/{n}", 0), ' \
        'os.access(f"/dev/null/leakwatch/1/end/{n}", 0), n % 1000 or time.sleep(0.01)'
    project.watch("python3", "-c", "import os, time\n" + tests)
    assert memory_mib(agent.pid, "VmHWM") > before + 30
    wait_until(lambda: memory_mib(agent.pid, "RssAnon") < before + 12)


def test_a_reused_pid_is_a_new_process(project):
    script = """
        for n in 1 2 3; do
          leakwatch mark begin tidy$n; echo 499 >/proc/sys/kernel/ns_last_pid; sh -c 'echo $$'
          leakwatch mark end tidy$n
        done
        leakwatch mark begin leaves; echo 499 >/proc/sys/kernel/ns_last_pid; sleep 60 & echo $!
        leakwatch mark end leaves; leakwatch mark done"""
    done = project.call(
        "unshare",
        "--pid",
        "--fork",
        "--mount-proc",
        LEAKWATCH,
        "run",
        "--json",
        "report.json",
        "--",
        "sh",
        "-c",
        script,
    )
    assert done.stdout.split() == ["500"] * 4
    tests = json.loads((project.path / "report.json").read_text())["tests"]
    assert [test["processes_left"] for test in tests] == [0, 0, 0, 1]


def held_by(pid):
    """The agent's descriptors, its uprobes, and the entries in the maps that it fills for each run."""
    descriptors = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):  # closed meanwhile
            descriptors[link] = str(link.readlink()), (link.parent.parent / "fdinfo" / link.name).read_text()
    hashes = [re.search(r"map_id:\s*(\d+)", info)[1]
              for _, info in descriptors.values() if re.search(r"map_type:\s*1\n", info)]
    dump = ["/usr/sbin/bpftool", "--json", "map", "dump", "id"]
    return {
        "descriptors": len(descriptors),
        "uprobes": sum("perf_event" in target for target, _ in descriptors.values()),
        "entries": sum(len(json.loads(subprocess.check_output([*dump, each]))) for each in hashes),
    }


@pytest.mark.long
@pytest.mark.parametrize("runs", [30, 10_000])
def test_the_agent_returns_to_where_it_began(project, runs):
    settings = project.write("agent.yaml", "discovery: {enabled: false}\n")
    agent = project.start_agent("--config", settings, stderr=subprocess.DEVNULL)
    script = "leakwatch mark begin a; exec 7</etc/passwd; sleep 0.5 >&- 2>&- & leakwatch mark end a"

    def soak(count):
        # Each run waits half a second for its leftover, so several go at once.
        with ThreadPoolExecutor(8) as pool:
            for done in pool.map(lambda _: project.leakwatch("run", "--", "sh", "-c", script), range(count)):
                assert "1 test" in done.stderr

    def run_another_python():
        python = Path(shutil.copy("/usr/bin/python3", project.path))
        uprobes = held_by(agent.pid)["uprobes"]
        run = project.start(LEAKWATCH, "run", "--", python, "-c", "import sys; sys.stdin.read()",
                            stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        wait_until(lambda: held_by(agent.pid)["uprobes"] > uprobes)
        run.communicate()
        python.unlink()

    soak(runs // 10)
    began, began_mib = held_by(agent.pid), memory_mib(agent.pid, "RssAnon")
    for part in range(3):
        soak(runs // 3)
        if part == 0 or runs > 1000:
            run_another_python()
    wait_until(lambda: all(count <= began[kind] for kind, count in held_by(agent.pid).items()))
    ended_mib = memory_mib(agent.pid, "RssAnon")
    print(f"{began}, {began_mib:.1f} MiB, and after {runs:,} runs {held_by(agent.pid)}, {ended_mib:.1f} MiB")
    assert held_by(agent.pid)["entries"] == 0 and ended_mib < began_mib + 8
