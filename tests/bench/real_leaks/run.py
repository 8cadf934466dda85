#!/usr/bin/python3
"""Scores leakwatch on commits that fixed a real leak, or on healthy real suites. Run it as root."""
import argparse
import sys
import tomllib
from pathlib import Path
from typing import Any

from checkouts import Checkouts
from healthy import Suite, run_healthy
from leaks import Leak, run_leaks
from watch import Watcher

HERE = Path(__file__).resolve().parent


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["leaks", "healthy"])
    parser.add_argument("only", nargs="*", help="names or languages; all by default")
    parser.add_argument("--checkouts", type=Path, metavar="FOLDER",
                        help="laid out as checkouts.py says. Without it, the cases are only listed")
    parser.add_argument("--leakwatch", type=Path, default=HERE.parents[2] / "build/leakwatch")
    parser.add_argument("--flag", action="append", default=[], help="for `leakwatch run`: --flag=--confirm")
    parser.add_argument("--checkers", action="store_true", help="also run each runtime's usual checker")
    parser.add_argument("-v", "--verbose", action="store_true", help="print leakwatch's summaries")
    return parser.parse_intermixed_args()


def select(mode: str, only: list[str]) -> list[dict[str, Any]]:
    listed = tomllib.loads((HERE / f"{mode}.toml").read_text())
    tables = [{"name": name, **table} for name, table in listed.items()]
    if unknown := set(only) - {table[key] for table in tables for key in ("name", "language")}:
        sys.exit(f"no such name or language: {', '.join(sorted(unknown))}")
    return [table for table in tables if not only or table["name"] in only or table["language"] in only]


def main() -> int:
    options = parse_options()
    tables = select(options.mode, options.only)
    if not options.checkouts:
        for table in tables:
            print(Leak(**table) if options.mode == "leaks" else Suite(**table))
        return 0

    watcher = Watcher(Checkouts(options.checkouts), options.leakwatch.resolve(), options.flag)
    if options.mode == "leaks":
        met = run_leaks([Leak(**table) for table in tables], watcher, options.checkers, options.verbose)
    else:
        met = run_healthy([Suite(**table) for table in tables], watcher, options.verbose)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
