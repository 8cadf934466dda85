"""Repeats the doubtful tests for `--confirm`, after the real ones.

A fork of the runner does it, with its output discarded. So whatever a repeat does, even crash or hang,
the suite's status, output and reports are as they were.
"""
import gc
import os
import signal
import threading
import warnings
from collections import Counter
from posix import _exit, fork, killpg, setpgid, waitpid
from time import monotonic, sleep
from typing import Any, Callable, Dict, List, NamedTuple, Set, Tuple

from leakwatch_marks import attempt, family, mark, tell
from leakwatch_session import Session, open_handles

REPEATS = 4
CASES_OF_A_FAMILY = 3
LEAST_BYTES = 240 << 10
MOST_BYTES = 128 << 20  # repeating more could exhaust the host
LEAST_SECONDS_FOR_A_REPEAT = 2.0
SECONDS_FOR_TEARDOWN = 3.0
SECONDS_FOR_THREADS = 0.1

Doubt = NamedTuple(
    "Doubt",
    [("subject", Any), ("seconds", float), ("has_failed", bool), ("handles", Set[Tuple[int, str]]),
     ("threads", Set[Any]), ("tasks", int)],
)


class OutOfTime(BaseException):
    pass


def raise_out_of_time(*arguments: Any) -> None:
    raise OutOfTime


def thread_ids() -> Set[str]:
    return set(os.listdir("/proc/self/task"))


def task_count() -> int:
    return Session.tasks.reported if Session.tasks else 0


def discard_output() -> None:
    """A runner's capture keeps copies of the two streams."""
    streams = {attempt(os.readlink, "/proc/self/fd/%d" % fd) for fd in (1, 2)}
    null = os.open(os.devnull, os.O_RDWR)
    for fd in [0, 1, 2] + [fd for fd, target in open_handles() if target in streams and fd != null]:
        os.dup2(null, fd)


class Series:
    """The repeats of one test. The runner's adapter calls begin and end around each, while `is_wanted`."""

    def __init__(self, name: str, doubt: Doubt, deadline: float) -> None:
        self.name, self.subject, self.doubt, self.deadline = name, doubt.subject, doubt, deadline
        self.wanted = REPEATS

    def begin(self, runner: str) -> None:
        self.threads = threading.active_count()
        if Session.tasks:
            Session.tasks.test = self.name
        mark("begin,runner=%s,repeat" % runner, self.name)
        # The first repeat also sets up the wider fixtures again.
        seconds = LEAST_SECONDS_FOR_A_REPEAT + 3 * self.doubt.seconds
        remaining = max(self.deadline - monotonic(), 0.01)
        self.stop_at = monotonic() + (remaining / 2 if self.wanted == REPEATS else min(seconds, remaining))
        signal.signal(signal.SIGALRM, raise_out_of_time)
        signal.setitimer(signal.ITIMER_REAL, self.stop_at - monotonic(), 1.0)

    def end(self, has_passed: bool) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        self.wanted -= 1
        is_late = monotonic() >= self.stop_at
        has_failed = is_late or not (has_passed or self.doubt.has_failed)
        if not self.wanted and threading.active_count() > self.threads:
            sleep(SECONDS_FOR_THREADS)
        if Session.tasks:
            attempt(Session.tasks.end_test)
        gc.collect()
        heap = Session.memory.now(is_collected=True) if Session.memory else ""
        mark("end,repeat,outcome=%s%s" % ("failed" if has_failed else "passed", heap), self.name)
        if is_late:
            reason = "its repeat ran out of time; it may wait for a thread, which a fork lacks"
            tell("unrepeated", [self.name, reason])
        if has_failed:
            self.wanted = 0


class Doubts:
    """Notes what each test leaves, and picks those that still hold it in the end."""

    def __init__(self, budget_seconds: float) -> None:
        self.budget_seconds = budget_seconds
        self.doubts: Dict[str, Doubt] = {}

    def begin_test(self, subject: Any) -> None:
        self.subject, self.began = subject, monotonic()
        self.handles, self.threads, self.tasks = open_handles(), thread_ids(), task_count()

    def end_test(self, name: str, outcome: str) -> None:
        left = open_handles() - self.handles, thread_ids() - self.threads, task_count() - self.tasks
        doubt = Doubt(self.subject, monotonic() - self.began, outcome == "failed", *left)
        self.subject = None
        if doubt.handles or doubt.threads or doubt.tasks or self.kept_bytes(name) >= LEAST_BYTES:
            self.doubts[name] = doubt

    def kept_bytes(self, name: str) -> int:
        memory = Session.memory
        return memory.steps.by_test.get(name, 0) + memory.steps_with_imports.get(name, 0) if memory else 0

    def pick(self) -> List[str]:
        """One case of each function comes before a second of any."""
        handles, threads = open_handles(), thread_ids()
        cases: "Counter[str]" = Counter()
        picked = []
        for name, doubt in self.doubts.items():
            kept = self.kept_bytes(name)
            if not (doubt.handles & handles or doubt.threads & threads or doubt.tasks or kept >= LEAST_BYTES):
                continue
            cases[family(name)] += 1
            if kept > MOST_BYTES:
                tell("unrepeated", [name, "it keeps too much memory to be repeated safely"])
            elif cases[family(name)] <= CASES_OF_A_FAMILY and doubt.subject is not None:
                picked.append((cases[family(name)], doubt.seconds, name))
        return [name for case, seconds, name in sorted(picked)]

    def resolve(self, repeat: Callable[[Any], None]) -> None:
        """`repeat` is given an iterator of Series."""
        names = self.pick()
        tell("unrepeated", ["", "its test did not seem to the adapter to have left anything"])
        if not names:
            return
        deadline = monotonic() + self.budget_seconds
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of forking with threads
            child = fork()
        if child == 0:
            try:
                self.become_repeater()
                repeat(self.each_series(names, deadline))
                _exit(0)
            finally:
                _exit(1)
        self.doubts.clear()
        self.wait_for(child, deadline + SECONDS_FOR_TEARDOWN)

    def become_repeater(self) -> None:
        setpgid(0, 0)
        discard_output()
        gc.freeze()  # the parent's garbage is the parent's to finalise
        Session.is_repeating = True
        if Session.tasks:
            Session.tasks.left.clear()
        mark("reading" + (Session.memory.now(is_collected=True) if Session.memory else ""))

    def each_series(self, names: List[str], deadline: float) -> Any:
        for name in names:
            if monotonic() + REPEATS * self.doubts[name].seconds > deadline:
                tell("unrepeated", [name, "the time for repeats ran out; --confirm-for gives more"])
            else:
                yield Series(name, self.doubts[name], deadline)

    def wait_for(self, child: int, deadline: float) -> None:
        """Then ends whatever processes the repeats left."""
        ending = None
        try:
            while ending is None and monotonic() < deadline:
                sleep(0.005)
                ending = os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        finally:
            attempt(killpg, child, signal.SIGKILL)
            attempt(waitpid, child, 0)
        if ending is None or ending.si_status != 0:
            tell("unrepeated", ["", "a repeat crashed" if ending else "the time for repeats ran out"])
