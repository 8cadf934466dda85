"""Marks tests for leakwatch, and has Python collect garbage so that it is not called a leak.

Nothing here may change a suite's results: every call that a test could have patched is bound at
import, and every failure is swallowed.
"""
import sys
import warnings
from gc import collect, isenabled
from posix import O_RDONLY, access, close, getpid, read, sysconf
from posix import open as open_file
from resource import RUSAGE_SELF, getrusage
from time import thread_time
from typing import List
from zlib import crc32

MAX_NAME_BYTES = 1000
LEAST_GROWTH_BYTES = 16 << 20
GROWTH_WORTH_TRIMMING_BYTES = 64 << 20
PAGE_BYTES = sysconf("SC_PAGE_SIZE")
FAULTS_WORTH_A_LOOK = LEAST_GROWTH_BYTES // (2 << 20)  # each may bring a huge page


def mark(verb: str, name: str = "") -> None:
    text = name.encode("utf-8", "backslashreplace")
    if len(text) > MAX_NAME_BYTES:
        start = text[:MAX_NAME_BYTES - 11].decode("utf-8", "ignore")
        text = ("%s\u2026%08x" % (start, crc32(text))).encode()
    text = text.replace(b"%", b"%25").replace(b"\0", b"%00")
    access(b"/dev/null/leakwatch/1/%s/%s" % (verb.encode(), text), 0)


def private_bytes() -> int:
    try:
        statm = open_file("/proc/self/statm", O_RDONLY)
    except Exception:  # no /proc, no descriptor to spare, or an audit hook that objects
        return 0
    try:
        fields = read(statm, 256).split()
        return (int(fields[1]) - int(fields[2])) * PAGE_BYTES
    finally:
        close(statm)


def return_free_memory() -> None:
    try:
        import ctypes
        ctypes.CDLL(None).malloc_trim(0)
    except Exception:  # only glibc has it
        pass


def collect_garbage() -> None:
    """Between the two markers, the agent notes each file that a finaliser closes."""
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
    return_free_memory()
    mark("collected")


class Session:
    """The state of this process. A test may start a runner in it again, and the outer run comes first."""

    pid = getpid()
    first_bytes = 0
    collected_at_bytes = 0
    look_at_faults = 0
    trimming_seconds = 0.0
    outcomes: List[str] = []  # of the running tests, outermost first


def trim_within_budget() -> None:
    """A fixture that is freed into the allocator would else answer for whoever fills that room next."""
    began = thread_time()
    if Session.trimming_seconds < 0.25 + began / 200:
        return_free_memory()
        Session.trimming_seconds += thread_time() - began


def collect_if_grown() -> None:
    faults = getrusage(RUSAGE_SELF).ru_minflt  # far cheaper than /proc
    if faults < Session.look_at_faults:
        return
    held = private_bytes()
    is_large = held - Session.first_bytes >= GROWTH_WORTH_TRIMMING_BYTES
    Session.look_at_faults = 0 if is_large else faults + FAULTS_WORTH_A_LOOK
    Session.collected_at_bytes = min(Session.collected_at_bytes, held)
    # A collection takes time in proportion to the heap, so a larger heap must grow more.
    enough = max(LEAST_GROWTH_BYTES, Session.collected_at_bytes // 8)
    # A suite that turned the collector off may rely on that.
    if held - Session.collected_at_bytes >= enough and isenabled():
        collect_garbage()
        Session.collected_at_bytes = private_bytes()
    elif is_large:
        trim_within_budget()


def finish() -> None:
    if Session.collected_at_bytes and not Session.outcomes and Session.pid == getpid():
        collect_garbage()
        mark("done")


def begin_test(runner: str, name: str) -> None:
    if Session.pid != getpid():  # a forked worker counts its faults afresh
        Session.pid, Session.look_at_faults = getpid(), 0
    Session.collected_at_bytes = Session.collected_at_bytes or private_bytes() or 1
    Session.first_bytes = Session.first_bytes or Session.collected_at_bytes
    Session.outcomes.append("passed")
    mark("begin,runner=" + runner, name)


def end_test(name: str) -> None:
    outcome = Session.outcomes.pop()
    if Session.pid == getpid():  # a child that a test forked may come through here too
        if not Session.outcomes:
            collect_if_grown()
        mark("end,outcome=" + outcome, name)
