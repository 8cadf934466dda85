"""Basic mode, as a user with no privilege and no agent."""
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import LEAKWATCH, MIB, PYTEST
from runner_suites import leaks, names, places, watch_twins
from schemas import check_schema

NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

SUITE = """
import os, socket, subprocess, threading
import pytest

LEAK, HELD = bool(os.environ.get("LEAK")), []
thrice = pytest.mark.parametrize("n", range(3))

@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()

def keep(thing, release):
    HELD.append(thing) if LEAK else release(thing)

@thrice
def test_connects(server, n):
    keep(socket.create_connection(server), socket.socket.close)

@thrice
def test_polls(n):
    stop = threading.Event()
    thread = threading.Thread(target=stop.wait, name="poller", daemon=True)
    thread.start()
    keep(thread, lambda thread: (stop.set(), thread.join()))

@thrice
def test_leaves_a_daemon(n):
    daemon = f"setsid env -i tail -f /dev/null -s 0.1 --pid {os.getpid()} &"
    subprocess.run(daemon if LEAK else "sleep 0", shell=True)

@thrice
def test_forgets_to_wait(n):
    child = os.posix_spawn("/bin/true", ["true"], {})
    os.waitid(os.P_PID, child, os.WEXITED | (os.WNOWAIT if LEAK else 0))

def test_caches():
    keep(b"x" * (150 << 20), len)

def test_spikes():
    assert b"x" * (200 << 20)

def test_forks_and_closes_everything():
    if (child := os.fork()) == 0:
        os.closerange(3, 1000)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def test_fails():
    assert False
"""

SHELL = """
for n in 1 2 3; do
  leakwatch mark begin "tidy $n"; exec {fd}</etc/passwd; exec {fd}<&-; leakwatch mark end "tidy $n"
  test -r "/dev/null/leakwatch/1/begin/sloppy $n" && exit 9
  [ -z "$LEAK" ] || exec {fd}</etc/passwd
  [ -r "/dev/null/leakwatch/1/end/sloppy $n" ] || test -r /etc/passwd || exit 9
done
"""


@pytest.fixture
def nobody(project):
    """The project, with every command run by a user who owns nothing else."""
    program = Path(shutil.copy(LEAKWATCH, project.base))
    for folder in (project.base, project.path):
        os.chown(folder, NOBODY, NOBODY)
    project.env.update(HOME=str(project.base), PATH=f"{project.base}:/usr/bin")
    project.leakwatch = lambda *words, **options: project.call(program, *words, **AS_NOBODY, **options)
    return project


def families(tests):
    return {name.split("::test_")[1].split("[")[0] for name in tests}


def test_each_kind_of_leak_is_found_and_its_twin_is_clean(nobody):
    nobody.write("test_suite.py", SUITE)
    run = watch_twins(nobody, *PYTEST, "--tb=no")
    assert {kind: families(tests) for kind, tests in leaks(run).items()} == {
        "handles": {"connects"},
        "threads": {"polls"},
        "processes": {"leaves_a_daemon", "forgets_to_wait"},
        "memory": {"caches"},
    }
    assert run.findings("handles")[0]["what"].startswith("tcp client 127.0.0.1:")
    assert run.findings("threads")[0]["what"] == "thread poller"
    assert 190 < run.test("spikes")["peak_bytes"] / MIB < 210

    about = run.report["run"]
    check_schema("report", run.report)
    assert (about["mode"], about["uid"], about["exit_status"]) == ("basic", NOBODY, 1)
    assert "tmpfs" not in about["checked_kinds"] and "tmpfs" in about["unchecked"][-1]
    (notice,) = [line for line in run.stderr.splitlines() if "in basic mode, since" in line]
    assert "--sudo" in notice


def test_the_line_that_fills_a_cache_is_named(nobody):
    run = nobody.watch_pytest("""
        import pytest
        CACHE = []
        def render(): CACHE.append(b"x" * (2 << 20))
        @pytest.mark.parametrize("n", range(10))
        def test_renders(n): render()
    """)
    (finding,) = run.findings()
    assert (places(finding)[0], len(finding["tests"])) == ("render test_suite.py:3", 10)


def test_a_shell_marks_its_tests_and_the_gate_decides(nobody):
    script = nobody.write("suite.sh", SHELL)
    gate = ["--fail-on", "leak"]
    tidy = nobody.watch("bash", script, flags=gate)
    leaky = nobody.watch("bash", script, flags=gate, env=dict(nobody.env, LEAK="1"))
    assert (tidy.status, tidy.report["findings"], len(tidy.tests)) == (0, [], 6)
    assert (leaky.status, leaks(leaky)) == (123, {"handles": {"sloppy 1", "sloppy 2", "sloppy 3"}})

    unmarked = "test -r /etc/passwd; type -t test"
    unseen = nobody.watch("bash", "-xc", unmarked, flags=[*gate, "--mode", "basic"])
    assert (unseen.status, unseen.stdout) == (125, "builtin\n")
    assert unseen.stderr.startswith("+ test -r /etc/passwd\n+ type -t test\nleakwatch: ")
    assert "no test reached the agent" in unseen.stderr


def test_a_baseline_from_the_other_mode_passes_old_leaks_and_fails_new_ones(project):
    old = """
        import socket, threading, pytest
        HELD, thrice = [], pytest.mark.parametrize("n", range(3))
        listener = socket.create_server("\\0" + __file__, family=socket.AF_UNIX)
        @thrice
        def test_old(n):
            HELD.append(socket.socket(socket.AF_UNIX))
            HELD[-1].connect(listener.getsockname())
    """
    new = """
        @thrice
        def test_new(n): threading.Thread(target=threading.Event().wait, daemon=True).start()
    """
    reports = {mode: project.base / f"{mode}.json" for mode in ("kernel", "basic")}
    for mode, report in reports.items():
        run = project.watch_pytest(old, flags=["--mode", mode])
        assert (run.report["run"]["mode"], run.verdict) == (mode, "leaks")
        report.write_text(json.dumps(run.report))
    for before, after in (reports.values(), reversed(reports.values())):
        compared = json.loads(project.leakwatch("compare", before, after, "--json").stdout)
        assert {entry["change"] for entry in compared["findings"]} <= {"same", "unchecked"}
    run = project.watch_pytest(old + new, flags=["--mode", "basic", "--baseline", reports["kernel"]])
    assert run.status == 123 and "1 new" in run.stderr, run.stderr


@pytest.mark.parametrize("flags, body, kind", [
    (["--max-memory", "100M"], "[(b'x' * (4 << 20), time.sleep(0.01)) for _ in range(100)]", "ceiling"),
    (["--max-handles", "200"], "[os.dup(0) for _ in range(400)]", "ceiling"),
    (["--stall", "1s"], "None", "stall"),
], ids=["memory", "handles", "stall"])
def test_a_guard_stops_the_run_and_its_daemons(nobody, flags, body, kind):
    nobody.write("suite.py", f"""
        import os, time, unittest
        os.system("exec 9>lock; flock 9; setsid sleep 120 &")
        class Suite(unittest.TestCase):
            def test_runs_away(self):
                held = {body}
                time.sleep(60)
    """)
    run = nobody.watch("python3", "-m", "unittest", "suite", flags=flags)
    assert (run.status, run.verdict) == (124, "stopped")
    assert [finding["tests"] for finding in run.findings(kind, "fatal")] == [names(run)]
    assert nobody.call("flock", "--wait", 30, "lock", "true").returncode == 0, "the daemon is still there"


def test_a_death_has_its_signal_and_no_invented_sender(nobody):
    run = nobody.watch("bash", "-c", "leakwatch mark begin doomed; kill -9 $$")
    (death,) = run.findings("death", "fatal")
    assert (run.status, death["tests"]) == (137, ["doomed"])
    assert death["what"].endswith("killed by SIGKILL from an unknown sender")


def test_a_suite_goes_on_when_the_watcher_is_killed(nobody):
    nobody.write("suite.py", """
        import os, signal, unittest
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        class Suite(unittest.TestCase):
            def test_a(self): print(os.environ["LEAKWATCH_MARKER_SOCKET"], flush=True), input()
            def test_b(self): pass
    """)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    suite = ["python3", "-Xdev", "-m", "unittest", "suite"]
    run = nobody.start("leakwatch", "run", *suite, **AS_NOBODY, **pipes)
    address = run.stdout.readline().strip()
    os.kill(watcher_on(address), signal.SIGKILL)
    _, errors = run.communicate("\n")
    assert run.returncode == 0 and "Ran 2 tests" in errors and "Warning" not in errors
    assert not Path(address).exists()


def watcher_on(address):
    """Only the agent of this test's run was started with that path."""
    def has_it(process):
        try:
            return address in (process / "cmdline").read_text().split("\0")
        except OSError:
            return False

    (found,) = filter(has_it, Path("/proc").glob("[0-9]*"))
    return int(found.name)
