"""The benchmark of real leaks: its scoring rule, and its way through a repository of our own."""
import subprocess
import sys
from pathlib import Path

import pytest

from harness import LEAKWATCH

BENCH = Path(__file__).resolve().parents[1] / "bench/real_leaks"
sys.path.append(str(BENCH))
from checkouts import Checkouts  # noqa: E402
from leaks import Leak, run_leaks  # noqa: E402
from scoring import Finding, Labels, Score, score  # noqa: E402
from watch import Watcher  # noqa: E402

LABELS = Labels(["handles"], "test_guilty", "pipe")
RIGHT = Finding("handles", "note", "pipe", ["test_guilty"])
SUMMARY = "note 1 handle: pipe, in test_guilty"
SUITE = """
import os, unittest
class Pipes(unittest.TestCase):
    def test_guilty(self):
        for _ in range(20):
            for fd in os.pipe():
                {}
    def test_innocent(self):
        pass
"""


@pytest.mark.parametrize("before, summary, after, expected", [
    ([RIGHT], SUMMARY, [Finding("handles", "note", "socket", ["test_guilty"])], Score(True, "note")),
    ([Finding("threads", "leak", "pipe", ["test_guilty"])], SUMMARY, [], Score(False, "not found")),
    ([Finding("handles", "leak", "pipe", ["test_other"])], SUMMARY, [], Score(False, "not found")),
    ([Finding("handles", "leak", "pipe", ["test_guilty", "a", "b"])], SUMMARY, [],
     Score(False, "mostly wrong tests")),
    ([RIGHT], "clean, 1 note", [], Score(False, "not in the summary")),
    ([RIGHT], SUMMARY, [RIGHT], Score(False, "still there after the fix")),
])
def test_scoring(before, summary, after, expected):
    assert score(LABELS, before, summary, after) == expected


@pytest.mark.long
def test_a_commit_is_run_before_and_after_its_fix(tmp_path, capsys):
    repository = tmp_path / "git/acme+pipes"
    repository.mkdir(parents=True)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run([*git, "init", "-q"], check=True)
    for body in ("pass", "os.close(fd)"):
        (repository / "test_pipes.py").write_text(SUITE.format(body))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", body], check=True)

    def leak(tests):
        return Leak("pipes", "python", "acme/pipes", "HEAD", "pipes", "planted", ["handles"], tests,
                    command="python3 -m unittest test_pipes")

    watcher = Watcher(Checkouts(tmp_path), LEAKWATCH, [])
    assert run_leaks([leak("test_guilty")], watcher, with_checkers=False, verbose=False)
    assert "1 of 1 named before the fix and gone after it: 1 as leak" in capsys.readouterr().out
    assert not run_leaks([leak("test_innocent")], watcher, with_checkers=False, verbose=False)
