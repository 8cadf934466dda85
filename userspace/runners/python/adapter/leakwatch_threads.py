"""Tells each thread's name, and the line that started it. The kernel calls them all "python3"."""
import threading
from sys import _getframe
from typing import Any

from leakwatch_marks import attempt, frames_from, tell


def name_of(thread: Any) -> str:
    """A name such as "Thread-12" says less than the thread's class or its target."""
    name = str(thread._name)
    if not name.startswith("Thread-"):
        return name
    if type(thread) is not threading.Thread:
        return type(thread).__qualname__
    return str(getattr(getattr(thread, "_target", None), "__qualname__", name))


def announce_threads() -> None:
    """Wraps the call inside Thread.start, so that no thread's traceback gains a frame."""
    attribute = "_start_joinable_thread"  # from Python 3.13
    attribute = attribute if hasattr(threading, attribute) else "_start_new_thread"
    start = getattr(threading, attribute)

    def start_and_announce(bootstrap: Any, *arguments: Any, **options: Any) -> Any:
        name = attempt(lambda: name_of(bootstrap.__self__))  # a thread drops its target as it ends
        marker = "origin,tid=last,daemon" if attempt(lambda: bootstrap.__self__.daemon) else "origin,tid=last"
        result = start(bootstrap, *arguments, **options)
        attempt(tell, marker, [name or ""], frames_from(_getframe(1).f_back))
        return result

    setattr(threading, attribute, start_and_announce)
