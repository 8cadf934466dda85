"""Ceilings, stalls and leftovers. Every runaway here has an end of its own, should its guard fail."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import LEAKWATCH, MIB, wait_until

C_PRELUDE = """
    #define _GNU_SOURCE
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define MARK(what) access("/dev/null/leakwatch/1/" what, F_OK)
    #define MIB (1L << 20)
    void* volatile sink;
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def breach(run, kind):
    assert (run.status, run.verdict) == (124, "stopped"), run.stderr
    (finding,) = run.findings(severity="fatal")
    assert finding["kind"] == kind
    return finding


def functions(stacks):
    return {frame["function"] for stack in stacks for frame in stack["frames"]}


def watch_c(project, source, *flags):
    return project.watch(project.compile_c(C_PRELUDE + source, "-fno-builtin"), flags=flags)


def watch_python(project, source, *flags):
    project.write("suite.py", source)
    marked = 'import os, runpy; os.access("/dev/null/leakwatch/1/begin/t", 0); runpy.run_path("suite.py")'
    return project.watch("/usr/bin/python3", "-c", marked, flags=flags)


def test_the_fastest_growth_is_stopped_at_once_with_its_stack(project):
    run = watch_c(project, """
        __attribute__((noinline)) void devour(void) { sink = memset(malloc(700 * MIB), 1, 700 * MIB); }
        int main(void) { MARK("begin/tidy"); MARK("end/tidy"); MARK("begin/greedy"); devour(); }
    """, "--max-memory", "100M")
    finding = breach(run, "ceiling")
    assert finding["tests"] == ["greedy"]
    assert {"devour", "main"} <= functions(finding["stacks"])
    assert 100 * MIB < run.report["run"]["peak_bytes"] < 120 * MIB


@pytest.mark.parametrize("sharing", ["MAP_PRIVATE", "MAP_SHARED"])
def test_one_call_that_ignores_the_stop_is_killed(project, sharing):
    run = watch_c(project, f"""
        int main(void) {{
          MARK("begin/populates");
          mmap(0, 700 * MIB, PROT_READ | PROT_WRITE, {sharing} | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        }}
    """, "--max-memory", "100M")
    assert breach(run, "ceiling")["tests"] == ["populates"]
    assert run.report["run"]["peak_bytes"] < 300 * MIB


FORKS_TOUCHING = """
    int main(void) {
      MARK("begin/forks");
      char* block = mmap(0, 100 * MIB, PROT_READ | PROT_WRITE, %s | MAP_ANONYMOUS, -1, 0);
      memset(block, 1, 100 * MIB);
      for (int i = 0; i < 3; i++) {
        if (fork() == 0) { memset(block, 2, 100 * MIB); sleep(%d); _exit(0); }
      }
      while (wait(0) > 0) {}
      munmap(block, 100 * MIB);
      MARK("end/forks");
    }
"""


def test_memory_that_processes_share_counts_once(project):
    run = watch_c(project, FORKS_TOUCHING % ("MAP_SHARED", 1), "--max-memory", "200M")
    assert (run.status, run.verdict) == (0, "clean")


def test_pages_that_forks_copy_count_for_each(project):
    run = watch_c(project, FORKS_TOUCHING % ("MAP_PRIVATE", 60), "--max-memory", "200M")
    assert breach(run, "ceiling")["tests"] == ["forks"]


def test_the_holder_is_blamed_and_not_the_test_that_asked_last(project):
    run = watch_c(project, """
        int main(void) {
          MARK("begin/holder"); sink = memset(malloc(92 * MIB), 1, 92 * MIB); MARK("end/holder");
          MARK("begin/trigger"); sink = memset(malloc(50 * MIB), 1, 50 * MIB); MARK("end/trigger");
        }
    """, "--max-memory", "100M")
    assert breach(run, "ceiling")["tests"] == ["holder"]


def test_a_flood_of_handles_is_stopped(project):
    flood = 'int main() { MARK("begin/floods"); for (int i = 0; i < 900; i++) dup(0); MARK("end/floods"); }'
    finding = breach(watch_c(project, flood, "--max-handles", "200"), "ceiling")
    assert finding["tests"] == ["floods"]
    assert 200 < finding["count"] < 230
    assert watch_c(project, flood, "--max-handles", "1000").status == 0


def test_a_dry_run_reports_and_goes_on(project):
    run = watch_python(project, """
        import os, time
        held = b"x" * (100 << 20)
        time.sleep(1.5)
        del held
        os.access("/dev/null/leakwatch/1/end/t", 0)
        print("went on")
    """, "--max-memory", "50M", "--stall", "500ms", "--dry-run")
    assert (run.status, run.stdout) == (0, "went on\n")
    assert sorted(finding["kind"] for finding in run.findings(severity="suspect")) == ["ceiling", "stall"]


def test_the_whole_tree_is_ended_and_nothing_else(project):
    bystander = project.start("sleep", "120")
    run = watch_python(project, """
        import os, signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                print(os.getpid(), flush=True)
                os.closerange(0, 3)
                time.sleep(100)
            os._exit(0)
        time.sleep(100)
    """, "--stall", "1s")
    breach(run, "stall")
    wait_until(lambda: not is_running(int(run.stdout)), timeout=20)
    assert bystander.poll() is None


@pytest.mark.matrix
@pytest.mark.parametrize("source, diagnosis", [
    ("import time; end = time.time() + 60\nwhile time.time() < end: pass", "it was spinning"),
    ("import subprocess; subprocess.run(['sleep', '60'], capture_output=True)",
     r"waiting for a pipe whose other end is held by sleep \(pid \d+\)"),
    ("import os, signal; signal.alarm(60); os.read(os.pipe()[0], 1)",
     "read a pipe .* held by this same process"),
    ("import threading; threading.Event().wait(60)", "waiting for a lock"),
    ("import socket; s = socket.create_server(('127.0.0.1', 0)); "
     "socket.create_connection(s.getsockname(), 60).recv(1)", r"a socket to 127\.0\.0\.1:\d+"),
], ids=["spin", "child", "own pipe", "lock", "socket"])
def test_a_stall_says_what_the_test_was_doing(project, source, diagnosis):
    assert re.search(diagnosis, breach(watch_python(project, source, "--stall", "1s"), "stall")["what"])


def live_run(project):
    """Starts a run under the service. Returns the client, and the run's id."""
    # It must find no other run on this host, or the test could stop that one.
    settings = project.write("agent.yaml", "discovery: {enabled: false}")
    project.start_agent("--config", settings, stderr=subprocess.DEVNULL)
    project.write("suite.py", """
        import time
        def waits_here():
            print("ready", flush=True)
            time.sleep(100)
        waits_here()
    """)
    client = project.start(LEAKWATCH, "run", "--", "/usr/bin/python3", "suite.py", stdout=subprocess.PIPE)
    assert client.stdout.readline() == "ready\n"
    return client, re.search(r"the live runs are (\w+)", project.leakwatch("stacks", "none").stderr)[1]


def test_only_its_owner_reads_or_stops_a_live_run(project):
    client, run_id = live_run(project)
    program = project.base / "leakwatch"
    program.write_bytes(LEAKWATCH.read_bytes())
    program.chmod(0o755)
    for command in ("stacks", "stop"):
        refused = project.call(program, command, run_id, user=65534)
        assert refused.returncode == 125 and "you have no live run" in refused.stderr

    assert "waits_here" in functions(json.loads(project.leakwatch("stacks", run_id, "--json").stdout))
    assert client.poll() is None
    assert project.leakwatch("stop", run_id).returncode == 0
    assert client.wait(60) == 124


def test_leftovers_are_listed_with_their_test_and_only_they_are_removed(project):
    project.write(".leakwatch.yaml", "allow:\n  - {kind: processes, what: sleep 101, reason: a server}\n")
    bystander = project.start("sleep", "100")
    run = project.watch("bash", "-c", """
        leakwatch mark begin leaves
        (trap '' TERM; exec sleep 100) >/dev/null 2>&1 & echo $!
        sleep 101 >/dev/null 2>&1 & echo $!
        sleep 102 >/dev/null 2>&1 & echo $!
        sleep 0.3; leakwatch mark end leaves""")
    stubborn, allowed, gone = map(int, run.stdout.split())
    os.kill(gone, signal.SIGKILL)
    wait_until(lambda: not is_running(gone))

    def states(*flags):
        listed = json.loads(project.leakwatch("leftovers", "--json", *flags).stdout)
        assert all(entry["test"] == "leaves" for entry in listed)
        return {entry["pid"]: entry["state"] for entry in listed}

    assert states() == {stubborn: "running", allowed: "allowed"}
    assert states("--remove") == {stubborn: "removed", allowed: "allowed"}
    assert not is_running(stubborn) and is_running(allowed) and bystander.poll() is None
    os.kill(allowed, signal.SIGKILL)
    assert "there is no run 'nothing'" in project.leakwatch("leftovers", "nothing").stderr
