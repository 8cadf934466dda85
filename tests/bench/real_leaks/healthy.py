"""Runs each suite of healthy.toml watched and unwatched, compares the results, and prints every finding."""
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from checkouts import Checkouts, Unavailable
from scoring import Finding
from watch import Watcher

# How the runners count their results. Go prints no count, only a line for each package or test.
RESULT = re.compile(
    r"\d+ (?:passed|failed|skipped|errors?|passing|failing|pending|runs(?=,)|examples|failures?)\b"
    r"|\d+ tests?(?: successful| failed|,|\.)|^Ran \d+ tests|^# (?:pass|fail) \d+|Passed(?= +\d)"
    r"|^(?:ok|FAIL)\s*\t\S+|^\s*--- (?:PASS|FAIL|SKIP)", re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    name: str
    language: str
    repository: str = ""
    commit: str = ""
    paths: Sequence[str] = ()
    runs: str = ""
    command: str = ""
    true_leaks: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        source = f"{self.repository}@{self.commit}" if self.repository else "installed"
        return f"{self.name:15} {self.language:7} {source}: {self.command or self.runs}"

    def tree(self, checkouts: Checkouts) -> Path:
        parts = [[self.commit, *self.paths]] if self.repository else []
        return checkouts.tree(self.name, "suite", self.repository, parts)

    def really_leaks(self, finding: Finding) -> bool:
        """Whether the suite's source was read, and shows this leak in each test that is accused of it."""
        return all(any(re.search(pattern, f"{finding.what} in {test}") for pattern in self.true_leaks)
                   for test in finding.tests or [""])


def run_healthy(suites: Sequence[Suite], watcher: Watcher, verbose: bool) -> bool:
    ran = tests = changed = true_leaks = false_leaks = lesser = 0
    for suite in suites:
        try:
            command = suite.command or watcher.checkouts.recipe(suite.name).command
            if not command:
                raise Unavailable(f"recipes.toml has no command for it. It runs {suite.runs}")
            tree = suite.tree(watcher.checkouts)
            plain = watcher.checkouts.run(command, tree)
            expected = (plain.returncode, sorted(RESULT.findall(plain.stdout + plain.stderr)))
            if not expected[1]:
                raise Unavailable(f"it printed no results:\n{(plain.stdout + plain.stderr)[-2000:]}")
            watched = watcher.run(command, tree)
        except Unavailable as error:
            print(f"{suite.name:15} {suite.language:7} NOT RUN: {error}", flush=True)
            continue

        got = (watched.status, sorted(RESULT.findall(watched.output)))
        ran, tests, changed = ran + 1, tests + watched.test_count, changed + (got != expected)
        outcome = f"same results, status {got[0]}" if got == expected else f"CHANGED from {expected} to {got}"
        print(f"{suite.name:15} {suite.language:7} {watched.test_count:5} tests, {outcome}")
        for finding in watched.findings:
            label = finding.severity
            if finding.severity not in ("leak", "fatal"):
                lesser += 1
            elif suite.really_leaks(finding):
                true_leaks, label = true_leaks + 1, "true leak"
            else:
                false_leaks, label = false_leaks + 1, "FALSE OR UNREAD LEAK"
            more = f" and {len(finding.tests) - 3} more" if len(finding.tests) > 3 else ""
            print(f"    {label}, {finding.kind}: {finding.what}")
            print(f"        in {', '.join(finding.tests[:3])}{more}")
        print(watched.summary if verbose else "", end="", flush=True)

    print(f"{ran} of {len(suites)} suites ran, with {tests} tests: {changed} changed results, "
          f"{false_leaks} false or unread leaks, {true_leaks} true leaks, {lesser} lesser findings")
    return ran == len(suites) and not changed and not false_leaks
