"""Fails a test at its own teardown if it left handles open, or kept more memory than its budget.

Loaded only on request. It judges at once, so unlike the agent it cannot know what is released later.
"""
import json
import os
import re
import socket
from typing import Any, Callable, Dict, Generator, List, Optional, Set, Tuple

import pytest

Handle = Tuple[int, str]
HANDLES_LISTED = 10

# Bound now, because a test may patch them.
listdir, readlink = os.listdir, os.readlink


def open_handles() -> Set[Handle]:
    handles = set()
    for name in listdir("/proc/self/fd"):
        try:
            handles.add((int(name), readlink("/proc/self/fd/" + name)))
        except OSError:  # the listing's own descriptor
            pass
    return {handle for handle in handles if handle[0] > 2}  # pytest's capture swaps the first three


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
    def __init__(self, private_bytes: Callable[[], int], collect_garbage: Callable[[], None]) -> None:
        self.private_bytes, self.collect_garbage = private_bytes, collect_garbage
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
        kept, limit = self.private_bytes() - self.excused_bytes, self.budget(test, "kept_bytes")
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
        self.excused, self.excused_bytes, self.passing = open_handles(), self.private_bytes(), True
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What a wider fixture takes is meant to outlive the test that first asked for it."""
        if fixturedef.scope == "function":
            yield
            return
        handles, own_bytes = open_handles(), self.private_bytes() - self.excused_bytes
        yield
        self.excused |= open_handles() - handles
        self.excused_bytes = self.private_bytes() - own_bytes

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # The traceback of a test that failed keeps its variables alive, so it cannot be judged yet.
        self.passing = self.passing and report.passed
        if report.when != "teardown" or not self.passing or not self.complaints(item.nodeid):
            return
        getattr(item, "funcargs", {}).clear()  # pytest drops them next
        self.collect_garbage()
        complaints = self.complaints(item.nodeid)
        if complaints:
            report.outcome, report.longrepr = "failed", "\n".join(complaints)
