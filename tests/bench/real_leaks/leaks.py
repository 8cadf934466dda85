"""Runs each commit of leaks.toml before and after its fix, under leakwatch and under the usual checker."""
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from checkouts import Checkouts, Unavailable
from scoring import Labels, score
from watch import Watcher

# One match for each thing that goleak, ResourceWarning, --detectOpenHandles or LeakSanitizer reports.
CHECKER_REPORT = re.compile(r"Goroutine \d+ in state|ResourceWarning: |●  [A-Za-z]+\n|Direct leak of")


@dataclass(frozen=True)
class Leak:
    name: str
    language: str
    repository: str
    fix: str
    leak: str
    evidence: str
    kinds: Sequence[str]
    tests: str
    what: str = ""
    known: bool = False
    paths: Sequence[str] = ()
    from_fix: Sequence[str] = ()
    runs: str = ""
    command: str = ""
    check: str = ""

    def __str__(self) -> str:
        return f"{self.name:15} {self.language:7} {self.repository}@{self.fix}: {self.leak}"

    def trees(self, checkouts: Checkouts) -> tuple[Path, Path]:
        before = [[f"{self.fix}^", *self.paths]] + ([[self.fix, *self.from_fix]] if self.from_fix else [])
        return (checkouts.tree(self.name, "before", self.repository, before),
                checkouts.tree(self.name, "after", self.repository, [[self.fix, *self.paths]]))


def checker_sees(leak: Leak, checkouts: Checkouts) -> bool | None:
    """Whether it reports more before the fix than after. Unlike leakwatch, it need not name a test."""
    command = leak.check or checkouts.recipe(leak.name).check
    if not command:
        return None
    runs = [checkouts.run(command, tree) for tree in leak.trees(checkouts)]
    before, after = (len(CHECKER_REPORT.findall(run.stdout + run.stderr)) for run in runs)
    return before > after


def run_leaks(leaks: Sequence[Leak], watcher: Watcher, with_checkers: bool, verbose: bool) -> bool:
    named: Counter[str] = Counter()
    checks: Counter[bool | None] = Counter()
    for leak in leaks:
        try:
            command = leak.command or watcher.checkouts.recipe(leak.name).command
            if not command:
                raise Unavailable(f"recipes.toml has no command for it. It runs {leak.runs}")
            before, after = (watcher.run(command, tree) for tree in leak.trees(watcher.checkouts))
        except Unavailable as error:
            print(f"{leak.name:15} {leak.language:7} NOT RUN: {error}", flush=True)
            continue

        labels = Labels(leak.kinds, leak.tests, leak.what)
        result = score(labels, before.findings, before.summary, after.findings)
        named[result.text] += result.passed
        line = f"{leak.name:15} {leak.language:7} {'named' if result.passed else 'MISS ':5} {result.text:26}"
        if with_checkers:
            seen = checker_sees(leak, watcher.checkouts)
            checks[seen] += 1
            line += {True: "checker sees it", False: "checker misses it", None: "no checker"}[seen]
        print(line.rstrip(), flush=True)
        if verbose:
            print(f"--- before\n{before.summary}--- after\n{after.summary}", flush=True)

    severities = ", ".join(f"{count} as {severity}" for severity, count in (+named).most_common())
    print(f"{named.total()} of {len(leaks)} named before the fix and gone after it: {severities or 'none'}")
    if with_checkers:
        print(f"The usual checkers see {checks[True]} of the {checks[True] + checks[False]} that have one")
    return named.total() >= 0.85 * len(leaks)
