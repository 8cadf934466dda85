"""Fails a test at its own teardown if it left handles open, or kept more memory than its budget.

Loaded only on request. It judges at once, so unlike the agent it cannot know what is released later.
"""
import json
import os
import re
import socket
import sys
import warnings
from gc import collect
from typing import Any, Dict, Generator, List, Optional, Set, Tuple

import pytest

from leakwatch_heap import private_bytes
from leakwatch_marks import attempt, mark
from leakwatch_session import open_handles

Handle = Tuple[int, str]
HANDLES_LISTED = 10


def collect_garbage() -> None:
    """This gate was asked to change results, so it may run finalisers. What they close is only a note."""
    mark("collecting")
    hook = getattr(sys, "unraisablehook", None)
    # A finaliser's warning would fail a test that had passed, under -W error.
    setattr(sys, "unraisablehook", lambda unraisable: None)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            collect()
    finally:
        setattr(sys, "unraisablehook", hook)
    attempt(lambda: __import__("ctypes").CDLL(None).malloc_trim(0))  # only glibc has it
    mark("collected")


def describe_socket(fd: int) -> str:
    """In the agent's words where that can be known, so that one allowance serves both."""
    with socket.socket(fileno=os.dup(fd)) as copy:
        protocol = (
            "unix" if copy.family == socket.AF_UNIX else "tcp" if copy.type == socket.SOCK_STREAM else "udp"
        )
        try:
            role, address = "client", copy.getpeername()
        except OSError:
            listens = copy.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
            role, address = "listener" if listens else "socket", copy.getsockname()
    return "%s %s %s" % (protocol, role, "%s:%d" % address[:2] if isinstance(address, tuple) else address)


def describe(handle: Handle) -> str:
    fd, target = handle
    if target.startswith("/"):
        return "file " + target
    try:
        return describe_socket(fd).strip() if target.startswith("socket:") else target
    except (OSError, TypeError):
        return target


def matches(glob: str, text: str) -> bool:
    """Brackets are literal, as in .leakwatch.yaml."""
    return bool(re.fullmatch(re.escape(glob).replace(r"\*", ".*").replace(r"\?", "."), text, re.DOTALL))


class TeardownGate:
    def __init__(self) -> None:
        self.limits: Dict[str, List[Dict[str, Any]]] = json.loads(os.environ.get("LEAKWATCH_LIMITS", "{}"))
        self.excused: Set[Handle] = set()
        self.excused_bytes = 0
        self.passing = False

    def budget(self, test: str, figure: str) -> Optional[int]:
        budgets = [entry[figure] for entry in self.limits.get("budgets", []) if matches(entry["test"], test)]
        return min((limit for limit in budgets if limit is not None), default=None)

    def is_allowed(self, test: str, kind: str, what: str) -> bool:
        return any(
            entry["kind"] in (None, kind)
            and matches(entry["test"] or "*", test)
            and matches("*%s*" % entry["what"], what)
            for entry in self.limits.get("allow", [])
        )

    def complaints(self, test: str) -> List[str]:
        lines = []
        left = [describe(handle) for handle in sorted(open_handles() - self.excused)]
        left = [what for what in left if not self.is_allowed(test, "handles", what)]
        if len(left) > (self.budget(test, "handles_left") or 0):
            lines.append("leakwatch: this test left %d open:" % len(left))
            lines += ["  " + what for what in left[:HANDLES_LISTED]]
        kept, limit = private_bytes() - self.excused_bytes, self.budget(test, "kept_bytes")
        if (
            limit is not None
            and kept > limit
            and not self.is_allowed(test, "memory", "memory never given back")
        ):
            lines.append(
                "leakwatch: this test kept %.1f MiB, and its budget is %.1f MiB"
                % (kept / 2**20, limit / 2**20)
            )
        return lines

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        self.excused, self.excused_bytes, self.passing = open_handles(), private_bytes(), True
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a wider fixture takes is meant to outlive the test that first asked for it."""
        if fixturedef.scope == "function":
            yield
            return
        handles, own_bytes = open_handles(), private_bytes() - self.excused_bytes
        yield
        self.excused |= open_handles() - handles
        self.excused_bytes = private_bytes() - own_bytes

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # The traceback of a test that failed keeps its variables alive, so it cannot be judged yet.
        self.passing = self.passing and report.passed
        if report.when != "teardown" or not self.passing or not self.complaints(item.nodeid):
            return
        getattr(item, "funcargs", {}).clear()  # pytest drops them next
        collect_garbage()
        complaints = self.complaints(item.nodeid)
        if complaints:
            report.outcome, report.longrepr = "failed", "\n".join(complaints)
