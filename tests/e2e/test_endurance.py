"""A run at its worst must leave the agent bounded, and the run beside it right."""
import json
import re
import subprocess
from pathlib import Path

import pytest

from core_checks import WORKLOADS
from harness import LEAKWATCH, wait_until

STORMS = """
    #include "marks.h"
    #include <pthread.h>
    #include <sys/resource.h>
    #include <sys/wait.h>
    static void* stay(void* unused) { return pause(), unused; }
    int main(int argc, char** argv) {
      const long count = atol(argv[2]);
      struct rlimit files = {count + 100, count + 100};
      pthread_t thread;
      pthread_attr_t small;
      pthread_attr_init(&small), pthread_attr_setstacksize(&small, 64 << 10);
      if (!strcmp(argv[1], "handles") && setrlimit(RLIMIT_NOFILE, &files)) return 1;
      TEST("storm") for (long n = 0; n < count; n++) switch (argv[1][0]) {
        case 'f': if (!fork()) _exit(0); if (n % 50 == 49) while (wait(NULL) > 0) {} break;
        case 'h': if (dup(0) < 0) return 1; break;
        case 't': if (pthread_create(&thread, &small, stay, NULL)) return 1; break;
        case 'm': TEST("tick") {} break;
      }
    }"""
NEIGHBOUR = (
    "for n in $(seq 30); do leakwatch mark begin $n; exec {fd}</etc/passwd; leakwatch mark end $n; done"
)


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
    suite = project.compile_c(STORMS, f"-I{WORKLOADS}")
    agent = project.start_agent(stderr=subprocess.DEVNULL)
    stormy = project.start(LEAKWATCH, "run", "--", suite, storm, count, stderr=subprocess.PIPE)
    neighbour = project.watch("bash", "-c", NEIGHBOUR)
    summary = stormy.communicate(timeout=300)[1]

    assert neighbour.report["run"]["events_lost"] == 0 and neighbour.findings("handles")[0]["count"] == 30
    (run,) = [
        run for run in json.loads(project.leakwatch("runs", "--json").stdout) if storm in run["command"]
    ]
    assert stormy.returncode == 0
    if run["events_lost"]:
        assert run["verdict"] != "clean" and "lost (" in summary
    elif figure:
        assert (
            json.loads(project.leakwatch("report", run["id"], "--format", "json").stdout)["tests"][0][figure]
            == count
        )
    else:
        assert run["test_count"] == count + 1
    assert int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1]) < 1 << 20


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
    """The agent's descriptors, and the entries in the maps that it fills for each run."""
    infos = [path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    hashes = [re.search(r"map_id:\s*(\d+)", info)[1] for info in infos if re.search(r"map_type:\s*1\n", info)]
    dumps = [
        subprocess.check_output(["/usr/sbin/bpftool", "--json", "map", "dump", "id", each]) for each in hashes
    ]
    return len(infos), sum(len(json.loads(dump)) for dump in dumps)


@pytest.mark.parametrize("runs", [30, pytest.param(10_000, marks=pytest.mark.long)])
def test_the_agent_returns_to_where_it_began(project, runs):
    settings = project.write("agent.yaml", "discovery: {enabled: false}\n")
    agent = project.start_agent("--config", settings, stderr=subprocess.DEVNULL)

    def soak(count):
        for _ in range(count):
            done = project.leakwatch(
                "run",
                "--no-inject",
                "--",
                "sh",
                "-c",
                "leakwatch mark begin a; exec 7</etc/passwd; sleep 0.5 >&- 2>&- & leakwatch mark end a",
            )
            assert "1 test" in done.stderr
        return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1])

    warm_kib = soak(runs // 10)
    descriptors = held_by(agent.pid)[0]
    assert soak(runs) < warm_kib + 8192
    wait_until(lambda: (held := held_by(agent.pid))[0] <= descriptors and held[1] == 0)
