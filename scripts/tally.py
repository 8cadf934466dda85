"""tally.py FOLDER [BROKEN_SUITE...] sums the JUnit files in FOLDER into one last line and an exit status."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main(folder: str, *broken_suites: str) -> int:
    passed = 0
    failed: list[tuple[str, str]] = []
    for path in sorted(Path(folder).glob("*.xml")):
        for case in ElementTree.parse(path).iter("testcase"):
            # A test that cannot get what it needs has failed, so a skip is no pass.
            if any(child.tag in ("failure", "error", "skipped") for child in case):
                failed.append((path.stem, case.get("name", "")))
            else:
                passed += 1
    explained = {suite for suite, _ in failed}
    failed += [(suite, "did not run to its end") for suite in broken_suites if suite not in explained]
    for suite, name in failed:
        print(f"FAILED {suite}: {name}")
    for path in sorted(Path(folder).glob("*.left-out")):  # each is pytest's list of a suite's tests
        count = sum("::" in line for line in path.read_text().splitlines())
        print(f"{count} tests were left out; `scripts/test {path.stem}` runs them")
    print(f"{passed} passed, {len(failed)} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
