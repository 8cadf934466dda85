#!/usr/bin/python3
"""Runs generated suites whose leaks are known, and counts those found and the innocent tests accused."""
import argparse
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("", "e2e")]
from generated_suites import Suite  # noqa: E402
from harness import PYTEST, Project  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--suites", type=int, default=200)
    options = parser.parse_args()

    planted = missed = accused = tests = 0
    for seed in range(options.first, options.first + options.suites):
        with tempfile.TemporaryDirectory() as base:
            project, suite = Project(Path(base)), Suite(seed)
            suite.write(project.path)
            run = project.watch(*PYTEST, "--assert=plain")
        assert run.status == 0, run.stdout
        misses, accusations = suite.judge(run.report)
        if misses or accusations:
            print(f"seed {seed}: missed {misses}, accused {accusations}", flush=True)
        planted, tests = planted + len(suite.planted), tests + len(run.tests)
        missed, accused = missed + len(misses), accused + len(accusations)
    print(f"{options.suites} suites, {tests} tests: {planted - missed} of {planted} leaks found "
          f"({1 - missed / planted:.1%}), {accused} innocent tests accused")
    return accused > 0 or missed > 0.02 * planted


if __name__ == "__main__":
    sys.exit(main())
