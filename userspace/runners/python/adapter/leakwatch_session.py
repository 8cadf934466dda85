"""Marks the tests of this process, whichever runner it has, with what the other modules know of them."""
import sys
from posix import environ, getpid, listdir, readlink
from typing import Any, Callable, List, Optional, Set, Tuple

import leakwatch_dropped
from leakwatch_garbage import LastCollection
from leakwatch_marks import WATCHER, attempt, mark
from leakwatch_memory import MemoryWatch
from leakwatch_tasks import TaskWatch
from leakwatch_threads import announce_threads

CONFIRM_SECONDS = environ.get(b"LEAKWATCH_CONFIRM", b"")
FINDS_HOLDERS = environ.get(b"LEAKWATCH_HELD_BY") != b"0"


def open_handles() -> Set[Tuple[int, str]]:
    """Without the first three, which a runner's capture swaps, and without leakwatch's own."""
    own = WATCHER.descriptor() if WATCHER else -1
    found = ((int(name), attempt(readlink, "/proc/self/fd/" + name)) for name in listdir("/proc/self/fd"))
    return {(fd, target) for fd, target in found if fd > 2 and fd != own and target}


class Session:
    """The state of this process. A test may start a runner in it again, and the outer run comes first."""

    pid = 0
    outcomes: List[str] = []  # of the running tests, outermost first
    memory: Optional[MemoryWatch] = None
    tasks: Optional[TaskWatch] = None
    doubts: Any = None  # under --confirm
    first_handles: Set[Tuple[int, str]] = set()
    is_controller = False
    is_repeating = False
    is_at_stake = False
    runner: Any = None


def start_session() -> str:
    """A forked worker starts afresh, but for the hooks that it has inherited."""
    if not Session.pid:
        attempt(announce_threads)
    Session.pid = getpid()
    Session.first_handles = attempt(open_handles) or set()
    if CONFIRM_SECONDS:
        Session.doubts = attempt(lambda: __import__("leakwatch_confirm").Doubts(float(CONFIRM_SECONDS)))
    Session.memory = attempt(MemoryWatch, FINDS_HOLDERS)
    return Session.memory.options(is_collected=True) if Session.memory else ""


def watch_tasks() -> None:
    if Session.tasks is None and hasattr(sys.modules.get("asyncio"), "BaseEventLoop"):
        Session.tasks = attempt(TaskWatch, sys.modules["asyncio"])


def begin_test(runner: str, name: str, subject: Any = None) -> None:
    """`subject` is what the runner needs to repeat the test."""
    options = ""
    if not Session.outcomes and not Session.is_repeating:
        if Session.pid != getpid():
            options = start_session()
        elif Session.memory:
            options = attempt(Session.memory.before_test, name) or ""
        watch_tasks()
        if Session.tasks:
            Session.tasks.test = name
        if Session.doubts:
            attempt(Session.doubts.begin_test, subject)
    Session.outcomes.append("passed")
    if not Session.is_repeating:
        mark("begin,runner=" + runner + options, name)
        if WATCHER and Session.memory and len(Session.outcomes) == 1:
            attempt(Session.memory.trace_if_due, name)


def end_test(name: str, after_reading: Optional[Callable[[int], None]] = None) -> None:
    """`after_reading` is given the change in the live heap."""
    outcome = Session.outcomes.pop()
    if Session.pid != getpid():  # a child that a test forked may come through here too
        return
    options = ""
    if not Session.outcomes:
        if Session.tasks:
            attempt(Session.tasks.end_test)
        if Session.memory:
            options = attempt(Session.memory.after_test, name) or ""
            if after_reading:
                attempt(after_reading, Session.memory.last_step)
        if Session.doubts:
            attempt(Session.doubts.end_test, name, outcome)
    mark("end,outcome=" + outcome + options, name)


def is_between_tests() -> bool:
    return not Session.outcomes and Session.pid == getpid()


def confirm(repeat: Callable[..., None]) -> None:
    if Session.doubts and is_between_tests():
        attempt(Session.doubts.resolve, repeat)


def finish(runner: Any = None, runner_roots: Callable[[], List[Any]] = list) -> None:
    """`runner_roots` names the objects of the suite's that the runner keeps."""
    if Session.is_controller and not Session.pid:
        mark("done")
    if not is_between_tests():
        return
    if Session.tasks:
        attempt(Session.tasks.take_back_finished)
    attempt(leakwatch_dropped.stop_listening)
    memory = Session.memory
    mark("done" + (memory and attempt(memory.after_all) or ""))

    descriptors = {fd for fd, target in (attempt(open_handles) or set()) - Session.first_handles}
    keeps_memory = bool(memory and attempt(memory.is_at_stake))
    Session.is_at_stake = keeps_memory or bool(descriptors)
    if Session.is_at_stake:
        Session.runner = runner  # the last collection must not take what it holds now for garbage
        if FINDS_HOLDERS:
            attempt(tell_holders, memory if keeps_memory else None, descriptors, runner_roots)
    LastCollection.before, LastCollection.after = before_last_collection, after_last_collection


def tell_holders(memory: Optional[MemoryWatch], descriptors: Set[int], roots: Callable[[], Any]) -> None:
    from leakwatch_holders import HolderReport

    HolderReport(memory and attempt(memory.last_witnesses) or {}, descriptors).send(roots())


def before_last_collection() -> None:
    if Session.is_at_stake and is_between_tests():
        LastCollection.generations.append(2)
        mark("collecting" + (Session.memory and attempt(Session.memory.now) or ""))


def after_last_collection() -> None:
    mark("collected" + (Session.memory and attempt(Session.memory.now, True) or ""))
    Session.runner = None
