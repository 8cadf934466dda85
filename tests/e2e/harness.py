"""Drives the built program as a user would."""
import json
import os
import re
import socket
import subprocess
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LEAKWATCH = Path(os.environ.get("LEAKWATCH_PROGRAM", ROOT / "build" / "leakwatch"))
PYTEST = ["/usr/bin/python3", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
CACHE = Path(os.environ.get("LEAKWATCH_TEST_CACHE", Path.home() / ".cache/leakwatch-tests"))
MIB = 1 << 20


def wait_until(condition, timeout=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def memory_mib(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Watched:
    """A finished `leakwatch run`, with its report."""

    def __init__(self, process, report):
        self.status, self.stdout, self.stderr = process.returncode, process.stdout, process.stderr
        self.report = report
        self.verdict = report["run"]["verdict"]
        self.tests = report["tests"]

    def test(self, name):
        """The one test whose name ends so."""
        (found,) = [test for test in self.tests if test["name"].endswith(name)]
        return found

    def findings(self, kind=None, severity="leak"):
        return [
            finding
            for finding in self.report["findings"]
            if kind in (None, finding["kind"]) and severity in (None, finding["severity"])
        ]

    def blamed(self, kind=None, severity="leak"):
        """The tests that such findings name, without their files."""
        return {
            name.split("::")[-1] for finding in self.findings(kind, severity) for name in finding["tests"]
        }


class Project:
    """A folder for a suite, with a store and a socket of its own."""

    def __init__(self, base):
        self.base = base
        self.path = base / "project"
        self.path.mkdir()
        self.recording = base / "recording"
        self.checks_replays = True  # a flood of events can be too fast to record
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("GITHUB_", "PYTEST_", "PYTHON"))
        }
        self.env = dict(
            inherited,
            LEAKWATCH_STATE_DIR=str(base / "state"),
            LEAKWATCH_SOCKET=str(base / "socket"),
            PATH=f"{LEAKWATCH.parent}:/usr/bin:{os.environ['PATH']}",
        )
        self._started = []

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def call(self, *command, timeout=120, **options):
        options = {"stdin": subprocess.DEVNULL, "cwd": self.path, "env": self.env, **options}
        if "input" in options:
            del options["stdin"]
        return subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **options,
        )

    def start(self, *command, **options):
        """The process is ended with the test."""
        options = {"stdin": subprocess.DEVNULL, "cwd": self.path, "env": self.env, "text": True, **options}
        self._started.append(subprocess.Popen([str(word) for word in command], **options))
        return self._started[-1]

    def leakwatch(self, *words, **options):
        return self.call(LEAKWATCH, *words, **options)

    def watch(self, *command, flags=(), **options):
        """Every run is recorded too, and must replay to the very same report."""
        report = self.base / "report.json"
        report.unlink(missing_ok=True)
        flags = [*flags, "--record", self.recording] if self.checks_replays else flags
        process = self.leakwatch("run", "--json", report, *flags, "--", *command, **options)
        assert report.exists(), f"status {process.returncode}: {process.stderr}"
        watched = Watched(process, json.loads(report.read_text()))
        if self.checks_replays:
            replayed = self.leakwatch("replay", self.recording, "--format", "json")
            assert json.loads(replayed.stdout or "null") == watched.report, replayed.stderr
        return watched

    def watch_pytest(self, source, *arguments, **options):
        self.write("test_suite.py", source)
        return self.watch(*PYTEST, *arguments, **options)

    def compile_c(self, source, *flags, name="suite"):
        built = self.call("cc", "-O1", "-g", self.write(f"{name}.c", source), "-o", name, *flags)
        assert built.returncode == 0, built.stderr
        return self.path / name

    def start_agent(self, *words, **options):
        address = Path(self.env["LEAKWATCH_SOCKET"])
        address.unlink(missing_ok=True)
        agent = self.start(LEAKWATCH, "agent", *words, **options)
        wait_until(lambda: address.exists() or agent.poll() is not None)
        assert agent.poll() is None, "the agent did not start"
        return agent

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
