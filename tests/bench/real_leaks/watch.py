"""Runs a command under leakwatch, and keeps its output and report beside the tree."""
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from checkouts import Checkouts, Unavailable
from scoring import Finding


@dataclass(frozen=True)
class WatchedRun:
    status: int
    output: str
    summary: str
    test_count: int
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Watcher:
    checkouts: Checkouts
    program: Path
    flags: Sequence[str]

    def run(self, command: str, tree: Path) -> WatchedRun:
        # Not TREE.json, which Node would load in place of the folder.
        report_path = tree.with_suffix(".report.json")
        report_path.unlink(missing_ok=True)
        watch = [str(self.program), "run", "--json", str(report_path), *self.flags, "--"]
        done = self.checkouts.run(command, tree, under=watch)
        tree.with_suffix(".log").write_text(done.stdout + done.stderr)
        if not report_path.exists():
            raise Unavailable(f"leakwatch wrote no report:\n{done.stderr[-2000:]}")

        report = json.loads(report_path.read_text())
        findings = [Finding(it["kind"], it["severity"], it["what"], it["tests"]) for it in report["findings"]]
        own_stderr, *summary = re.split(r"(?m)^(?=leakwatch: )", done.stderr, maxsplit=1)
        return WatchedRun(done.returncode, done.stdout + own_stderr, "".join(summary),
                          len(report["tests"]), findings)
