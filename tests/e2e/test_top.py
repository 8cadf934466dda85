"""`leakwatch top` in tmux, with a real agent and real suites."""
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import time
import uuid

import pytest

from harness import LEAKWATCH, MIB, PYTEST, wait_until
from tmux import Tmux

NOBODY = 65534

# Each test waits for a file, so that it is running for as long as it is looked at.
SUITE = """
    import os, time

    kept = []

    def wait_for(name):
        deadline = time.monotonic() + 120
        while not os.path.exists(name) and time.monotonic() < deadline:
            time.sleep(0.01)

    def test_keeps():
        kept.append(b"x" * (30 << 20))
        kept.extend(open(f"state-{n}.db", "w") for n in range(12))

    def test_waits():
        wait_for("grow")

    def test_grows():
        kept.extend(open(f"retry-{n}.log", "w") for n in range(20))
        for _ in range(150):
            kept.append(b"x" * (1 << 20))
            time.sleep(0.03)
        wait_for("end")
"""


def start_service(project):
    """It leaves the host's other runs alone, so that the screen holds only this test's."""
    return project.start_agent("--config", project.write("agent.yaml", "discovery: {enabled: false}"))


def start_suite(project, *arguments):
    project.write("test_suite.py", SUITE)
    return project.start(LEAKWATCH, "run", "--", *PYTEST, *arguments, stdout=subprocess.DEVNULL)


def start_marked(project, name, program=LEAKWATCH, **options):
    """A run of one test with any name, which lasts until the end of this one."""
    script = '"$0" mark begin "$1"; while [ ! -e end ] && [ -e "$PWD" ]; do sleep 0.1; done'
    return project.start(program, "run", "--", "sh", "-c", script, program, name, **options)


def snapshot(project, program=LEAKWATCH, **options):
    done = project.call(program, "top", "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def running_tests(seen):
    return {test["name"] for run in seen["runs"] for worker in run["workers"] for test in worker["tests"]}


def snapshot_with(project, *names):
    return wait_until(lambda: running_tests(seen := snapshot(project)) == set(names) and seen)


def row_of(screen, text):
    return next(line for line in screen.splitlines() if text in line)


@pytest.fixture(autouse=True)
def suites_end(project):
    yield
    for name in "grow", "end":
        (project.path / name).touch()


@pytest.fixture
def service(project):
    return start_service(project)


@pytest.fixture
def program_for_all(project):
    return shutil.copy(LEAKWATCH, project.base)


def test_an_operator_finds_the_test_that_grows_and_stops_its_run(project, service):
    with Tmux(project, LEAKWATCH, "top") as top:
        top.wait_for("Waiting for a test run", "Mem [", "Swap[", "Pressure", "Forecast", "not in any run")
        bystander = start_marked(project, "bystander")
        suite = start_suite(project)
        top.wait_for("test_waits", "bystander")
        (project.path / "grow").touch()
        growing_on_top = r"test_grows .* \+\d+M +\+\d+M +▁.*█.*\n(.*\n)*.*bystander"
        wait_until(lambda: re.search(growing_on_top, top.screen()))

        top.press("/", "SUITE", "Enter")
        top.wait_for("test_grows", without=["bystander"])
        top.press("Down", "Enter")
        screen = top.wait_for("test_suite.py::test_grows", "Memory added", "█", "state-*.db", "PROCESSES")
        assert row_of(screen, "test_keeps").split()[-2:] == ["30M", "12"]
        assert row_of(screen, "state-*.db").split()[-1] == "12"
        assert row_of(screen, "retry-*.log").split()[-1] == "20"

        top.press("d")
        top.wait_for("Saved")
        (saved,) = project.path.glob("stacks-*.txt")
        assert "test_grows" in saved.read_text()

        top.press("x")
        top.wait_for("Stop run")
        top.press("n")
        top.wait_for("x stop", without=["Stop run"])
        assert suite.poll() is None
        top.press("x", "y")
        assert suite.wait(60) == 124
        top.wait_for("The run has ended")
        assert bystander.poll() is None

        top.press("q")
        top.wait_for("shell\nstatus 0\nmodes restored")


def test_a_test_is_on_screen_within_a_second_of_starting_to_grow(project, service):
    def delay():
        (project.path / "grow").unlink(missing_ok=True)
        suite = start_suite(project, "-k", "waits or grows")
        top.wait_for("test_waits")
        began = time.monotonic()
        (project.path / "grow").touch()
        wait_until(lambda: re.search(r"test_grows .* \+[\d.]+M +\+[\d.]+M", top.screen()))
        seen = time.monotonic()
        suite.terminate()
        top.wait_for(without=["test_grows"])
        return seen - began

    with Tmux(project, LEAKWATCH, "top") as top:
        assert any(delay() < 1 for _ in range(5))  # a busy machine may spoil one attempt


def test_keys_and_resizes(project, service):
    long_name = "tests/integration/storage/test_database.py::test_saves_and_loads[postgres]"
    for name in long_name, "other":
        start_marked(project, name)
    with Tmux(project, LEAKWATCH, "top") as top:
        top.wait_for("└ other", "test_saves", "CPU%", without=[long_name])
        top.resize(180, 40)
        assert top.wait_for(long_name).splitlines()[39].startswith("? help")
        top.resize(50, 12)
        top.wait_for("GROW/s", "? help", without=["FLT/s"])
        top.resize(80, 24)
        for key, shown, gone in [("-", "▸", "└ other"), ("+", "└ other", "▸"),
                                 ("s", "sort:memory", "sort:growth"),
                                 ("p", "PAUSED", "p pause"), ("p", "p pause", "PAUSED"),
                                 ("?", "KEYS", "└ other"), ("Escape", "└ other", "KEYS")]:
            top.press(key)
            top.wait_for(shown, without=[gone])


def test_names_stay_text_on_any_terminal(project, service):
    start_marked(project, "漢字\x1b]2;owned\x07")
    with Tmux(project, LEAKWATCH, "top") as top:
        screen = top.wait_for("漢字\\x1b]2;owned\\x07")
        assert len(row_of(screen, "└ 漢字")) == 80 - len("漢字")  # each takes two cells
        assert top.variable("pane_title") != "owned"
        assert re.search(r"\x1b\[3[1-7]m", top.screen(with_escapes=True))
    with Tmux(project, LEAKWATCH, "top", LC_ALL="C", NO_COLOR="1") as top:
        assert top.wait_for("\\u6f22\\u5b57").isascii()
        assert not re.search(r"\x1b\[[34][0-7]m", top.screen(with_escapes=True))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGSEGV])
def test_the_terminal_is_restored(project, ending):
    with Tmux(project, LEAKWATCH, "top", "--ago", "1h") as top:
        top.wait_for("Nothing was recorded")
        os.kill(top.program_pid(), ending)
        top.wait_for("shell", f"status {128 + ending}\nmodes restored")
        assert (top.variable("alternate_on"), top.variable("cursor_flag")) == ("0", "1")


def test_it_reconnects_when_the_agent_restarts(project, service):
    with Tmux(project, LEAKWATCH, "top") as top:
        top.wait_for("Waiting for a test run")
        service.kill()
        top.wait_for("Reconnecting")
        start_service(project)
        start_marked(project, "after_the_restart")
        top.wait_for("after_the_restart", without=["Reconnecting"])


def test_an_alert_is_in_the_header(project, service):
    project.write("test_suite.py", SUITE.replace("kept = []", """kept = []
    import resource
    resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300))""").replace("range(12)", "range(270)"))
    project.start(LEAKWATCH, "run", "--", *PYTEST, stdout=subprocess.DEVNULL)
    with Tmux(project, LEAKWATCH, "top") as top:
        header, _ = top.wait_for("RLIMIT_NOFILE", "test_waits").split("RUN / WORKER")
        assert re.search("WARNING|CRITICAL", header) and "test_keeps" in header


@pytest.mark.long
def test_going_back_to_a_run_that_a_guard_stopped(project, service):
    (project.path / "grow").touch()
    project.write("test_suite.py", SUITE)
    assert project.watch(*PYTEST, "-k", "grows", flags=["--max-memory", "120M"]).status == 124
    wait_until(lambda: "test_grows" in project.leakwatch("top", "--incident").stdout.partition("RUN /")[2])
    with Tmux(project, LEAKWATCH, "top") as top:
        top.wait_for("Waiting for a test run")
        top.press("i")
        top.wait_for("HISTORY", "(guard)", "└ test_suite.py::test_grows")
        top.press("l")
        top.wait_for("Waiting for a test run")

        def step_back():
            before = top.screen().splitlines()[0]
            top.press("Left")
            return top.wait_for("HISTORY", without=[before, "Reading the history"])
        assert any("test_grows" in step_back() for _ in range(120))

    service.terminate()
    service.wait()
    assert "test_grows" in project.leakwatch("top", "--incident", "--json").stdout
    unknown = project.leakwatch("top", "--incident", "nonesuch")
    assert unknown.returncode == 125 and "nonesuch" in unknown.stderr


@pytest.mark.long
def test_each_user_sees_their_own_runs_and_the_total_adds_up(project, service, program_for_all):
    nobody = {"program": program_for_all, "user": NOBODY, "group": NOBODY, "extra_groups": []}
    start_suite(project)
    start_marked(project, "of_nobody", **nobody)
    whole = snapshot_with(project, "test_suite.py::test_waits", "of_nobody")
    assert whole["schema"] == 1 and whole["other_users"] is None
    assert sum(run["bytes"] for run in whole["runs"]) + whole["outside"]["bytes"] == whole["total"]["bytes"]

    own = snapshot(project, **nobody)
    assert running_tests(own) == {"of_nobody"}
    assert own["other_users"]["bytes"] > 30 * MIB
    parts = [*own["runs"], own["other_users"], own["outside"]]
    assert sum(part["bytes"] for part in parts) == own["total"]["bytes"]
    assert "test_suite" not in str(own) and "pytest" not in str(own)

    (of_root,) = [run["id"] for run in whole["runs"] if run["uid"] == 0]
    ask = ("import socket, struct, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
           "s.send(struct.pack('<cI', b'q', len(sys.argv[2])) + sys.argv[2].encode()); f = s.makefile('rb');"
           "print(f.read(struct.unpack('<cI', f.read(5))[1]).decode())")
    request = ["/usr/bin/python3", "-c", ask, project.env["LEAKWATCH_SOCKET"],
               json.dumps({"op": "live", "focus": {"run": of_root}})]
    assert json.loads(project.call(*request).stdout)["detail"]["kept"]
    assert json.loads(project.call(*request, user=NOBODY).stdout)["detail"] is None

    for table in project.leakwatch("top").stdout, project.leakwatch("top", "--once").stdout:
        assert "test_suite.py::test_waits" in table and of_root in table and "\x1b" not in table


def test_a_flood_of_requests_is_refused_and_other_users_are_served(project, service, program_for_all):
    request = json.dumps({"op": "live"}).encode()
    with contextlib.ExitStack() as stack:
        flood = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(100)]
        for client in flood:
            client.connect(project.env["LEAKWATCH_SOCKET"])
            client.sendall(struct.pack("<cI", b"q", len(request)) + request)
        assert snapshot(project, program_for_all, user=NOBODY)["host"]["total_bytes"] > 0
        assert any(b"too many live views" in client.recv(1000) for client in reversed(flood))


@pytest.mark.long
def test_with_no_agent_root_gets_one_and_others_are_told_how(project, program_for_all):
    refused = project.call(program_for_all, "top", user=NOBODY)
    assert refused.returncode == 125 and "sudo leakwatch top" in refused.stderr

    # This agent sees every run on the host.
    name = f"test_{uuid.uuid4().hex[:8]}"
    project.write("test_suite.py", SUITE.replace("test_grows", name))
    (project.path / "grow").touch()
    with Tmux(project, LEAKWATCH, "top") as top:
        top.wait_for("not in any run")
        project.write(".leakwatch.yaml", "guards: {max_memory: 40M}")  # a view only looks
        top.press("/", name, "Enter")
        suite = project.start(*PYTEST, stdout=subprocess.DEVNULL)
        wait_until(lambda: re.search(rf"{name} .* \+1\d\dM", top.screen()))
        top.press("q")
        top.wait_for("status 0")
        assert suite.poll() is None
        wait_until(lambda: project.call("pgrep", "-f", f"private-store {project.base}").returncode == 1)
