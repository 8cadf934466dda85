"""The rule that scores a run before and after a fix. It was fixed before leakwatch was run on any case.

A finding is about the leak if it has a right kind, matches `what`, and names a right test.
The leak is NAMED if, before the fix, the summary shows such a finding and a right test of it, and at least
half of the finding's tests are right. Any severity counts.
It is GONE if, after the fix, the whole report has no finding about the leak, at any severity.
"""
import re
from collections.abc import Sequence
from dataclasses import dataclass

SEVERITIES = ("note", "suspect", "leak", "fatal")
# A summary may shorten long texts, so only this much of one is looked for.
SHOWN_LENGTH = 20


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    what: str
    tests: Sequence[str]


@dataclass(frozen=True)
class Labels:
    kinds: Sequence[str]
    tests: str
    what: str

    def right_tests(self, finding: Finding) -> list[str]:
        if finding.kind not in self.kinds or not re.search(self.what, finding.what):
            return []
        return [test for test in finding.tests if re.search(self.tests, test)]


@dataclass(frozen=True)
class Score:
    passed: bool
    text: str


def score(labels: Labels, before: Sequence[Finding], summary: str, after: Sequence[Finding]) -> Score:
    about = [(finding, right) for finding in before if (right := labels.right_tests(finding))]
    if not about:
        return Score(False, "not found")
    precise = [(finding, right) for finding, right in about if 2 * len(right) >= len(finding.tests)]
    if not precise:
        return Score(False, "mostly wrong tests")
    shown = [finding for finding, right in precise if finding.what[:SHOWN_LENGTH] in summary
             and any(test[-SHOWN_LENGTH:] in summary for test in right)]
    if not shown:
        return Score(False, "not in the summary")
    if any(labels.right_tests(finding) for finding in after):
        return Score(False, "still there after the fix")
    return Score(True, max((finding.severity for finding in shown), key=SEVERITIES.index))
