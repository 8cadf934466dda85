"""Finds the lines that take the memory which a test keeps. Only basic mode needs it: the probes see them.

Tracing slows a test, so it is done only for one short case of a function whose earlier cases kept memory.
"""
import gc
from _tracemalloc import _get_traces, is_tracing, start, stop
from collections import Counter
from dis import findlinestarts
from types import CodeType, FunctionType
from typing import Any, Dict, Set, Tuple

from leakwatch_marks import tell

FRAMES_TRACED = 8
MAX_STACKS_TOLD = 3

Place = Tuple[str, int]


def begin_tracing() -> bool:
    """A suite that traces by itself is left to it."""
    if is_tracing():
        return False
    start(FRAMES_TRACED)
    return True


def codes_at(places: Set[Place]) -> Dict[Place, CodeType]:
    """A trace has only files and lines."""
    files = {file for file, line in places}
    waiting = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
    codes = {}
    while waiting:
        code = waiting.pop()
        if code.co_filename in files:
            waiting += [inner for inner in code.co_consts if type(inner) is CodeType]
            lines = {line for offset, line in findlinestarts(code) if line and line != code.co_firstlineno}
            codes.update({(code.co_filename, line): code for line in lines or {code.co_firstlineno}})
    return codes


def end_tracing(test: str) -> None:
    try:
        traces = _get_traces()
    finally:
        stop()
    kept: "Counter[Any]" = Counter()
    for trace in traces:
        kept[trace[2]] += trace[1]  # by its frames, innermost first
    least = sum(kept.values()) // 10
    heaviest = [(places, size) for places, size in kept.most_common(MAX_STACKS_TOLD) if size > least]
    codes = codes_at({place for places, size in heaviest for place in places})
    for places, size in heaviest:
        frames = [(codes[place], place[1]) for place in places if place in codes]
        tell("origin,memory,bytes=%d" % size, [test], frames)
