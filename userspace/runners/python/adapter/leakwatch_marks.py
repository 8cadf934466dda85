"""Sends leakwatch's markers. docs/markers.md has their grammar.

Nothing in this folder may change a suite's results or output. So every call that a test could have
patched is bound at import, every failure is swallowed, and no finaliser runs earlier than it would have.
"""
from posix import access, environ
from types import CodeType, FrameType
from typing import Any, Callable, List, Optional, Sequence, Tuple
from zlib import crc32

MAX_NAME_BYTES = 1000
MAX_PATH_BYTES = 4000
MAX_FRAMES = 24
FOLDER = __file__.rpartition("/")[0]

Frames = List[Tuple[CodeType, int]]

SOCKET = environ.get(b"LEAKWATCH_MARKER_SOCKET")
WATCHER: Any = __import__("leakwatch_socket").Watcher(SOCKET) if SOCKET else None  # only in basic mode


def send(path: bytes) -> None:
    if WATCHER:
        WATCHER.send(path)
    else:
        access(path, 0)


def escape(text: str) -> bytes:
    raw = text.encode("utf-8", "backslashreplace")
    if len(raw) > MAX_NAME_BYTES:
        start = raw[:MAX_NAME_BYTES - 11].decode("utf-8", "ignore")
        raw = ("%s\u2026%08x" % (start, crc32(raw))).encode()
    return raw.replace(b"%", b"%25").replace(b"\0", b"%00").replace(b"\n", b"%0A").replace(b"\t", b"%09")


def mark(verb: str, name: str = "") -> None:
    send(b"/dev/null/leakwatch/1/%s/%s" % (verb.encode(), escape(name)))


def frames_from(frame: Optional[FrameType], most: int = MAX_FRAMES) -> Frames:
    """Holds no frame, because a frame would keep its variables alive."""
    frames: Frames = []
    while frame is not None and len(frames) < most:
        frames.append((frame.f_code, frame.f_lineno or 0))
        frame = frame.f_back
    return frames


def tell(verb: str, lines: Sequence[str], frames: Sequence[Tuple[CodeType, int]] = ()) -> None:
    path = b"/dev/null/leakwatch/1/%s,lang=python/%s" % (verb.encode(), b"\n".join(map(escape, lines)))
    for code, line in frames:
        function = getattr(code, "co_qualname", code.co_name)
        frame = b"\n%s\t%s\t%d" % (escape(function), escape(code.co_filename), line)
        if len(path) + len(frame) > MAX_PATH_BYTES:
            break
        if not code.co_filename.startswith(FOLDER):
            path += frame
    send(path[:MAX_PATH_BYTES])


def family(test: str) -> str:
    """The name without its parameters."""
    return test.partition("[")[0]


def relatives(test: str) -> str:
    """The test's class, or else its function."""
    function = family(test)
    if "::" not in function:
        return function.rpartition(".")[0]
    return function.rpartition("::")[0] if function.count("::") > 1 else function


def attempt(step: Callable[..., Any], *arguments: Any) -> Any:
    """Returns None if the step fails: the suite may have patched, or locked, whatever it needs."""
    try:
        return step(*arguments)
    except Exception:
        return None
