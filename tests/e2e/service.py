"""A service of the test's own. It sees every run on the host, so tests pick theirs out by a word."""
import json
import shutil
import signal
import subprocess
import textwrap

from harness import LEAKWATCH, wait_until

LEAKY = """
    import pytest
    kept = []

    def test_tidy():
        open(__file__).close()

    @pytest.mark.parametrize("n", range(3))
    def test_leaks(n):
        kept.extend(open(__file__) for _ in range(10))
"""

# Its middle test says "waiting" and waits for a line, so that things can happen in mid-run.
PAUSING = """
    import sys
    kept = []

    def test_before():
        kept.extend(open(__file__) for _ in range(30))

    def test_waits():
        print("waiting", flush=True)
        sys.stdin.readline()

    def test_after():
        kept.extend(open("/dev/zero") for _ in range(30))
"""


def blamed(report, severity="leak"):
    return {name.split("::")[-1].split("[")[0]
            for finding in report["findings"] if finding["severity"] == severity for name in finding["tests"]}


def names_in(report):
    return [test["name"].split("::")[-1] for test in report["tests"]]


def as_user(uid, *groups):
    return {"user": uid, "group": uid, "extra_groups": groups}


def start_paused(project, *command, **options):
    suite = project.start(*command, "-s", stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    assert any("waiting" in line for line in suite.stdout)
    return suite


class Service:
    def __init__(self, project, settings=""):
        self.project = project
        self.word = project.base.name
        self.settings = project.base / "leakwatch.yaml"
        self.program = project.base / "leakwatch"  # where other users can reach it
        shutil.copy(LEAKWATCH, self.program)
        self._log = project.base / "agent.log"
        self.settings.write_text(textwrap.dedent(settings))

    def start(self, **options):
        with self._log.open("a") as log:
            self.agent = self.project.start_agent("--config", self.settings, stderr=log, **options)
        return self

    def kill(self):
        self.agent.kill()
        self.agent.wait()

    @property
    def log(self):
        return self._log.read_text()

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log)

    def reload(self, settings, expect="the settings were reloaded"):
        before = self.log.count(expect)
        self.settings.write_text(textwrap.dedent(settings))
        self.agent.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.count(expect) > before)

    def call(self, *words, **options):
        return self.project.call(self.program, *words, **options)

    def ask(self, *words, **options):
        answer = self.call(*words, **options)
        assert answer.returncode == 0, answer.stderr
        return json.loads(answer.stdout)

    def runs(self, word=None, **options):
        return [run for run in self.ask("runs", "--json", **options)
                if (word or self.word) in run["command"] + " " + run["directory"]]

    def report(self, word=None):
        """Waits for the one run whose command or directory has the word."""
        (run,) = wait_until(lambda: self.runs(word))
        return self.ask("report", run["id"], "--format", "json")
