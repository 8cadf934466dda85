"""Reports what a finaliser closes: all that ResourceWarning is raised for, whether or not it is shown.

A warning is compared with the first filter before any other. Ours notes the text and the category, and
never matches, so the suite's own filters decide as they would have.
"""
import copyreg
import gc
import re
import warnings
from sys import _getframe
from threading import local
from typing import Any

from leakwatch_marks import attempt, frames_from, tell

NEVER = "(?!)"
FILE = re.compile(r"unclosed file <[\w.]+ (?:name=(?:b?(['\"])(?P<path>.*?)\1|(?P<fd>\d+)))?")
DESCRIPTOR = re.compile(r"<[\w.]+ (?:closing )?fd=(\d+)")
CLOSES_ONE = re.compile(r"unclosed (file|database|scandir|event loop)")
OBJECT = re.compile(r"<([\w.]+).*|['\"].*|\d+", re.DOTALL)

# A collection has just reset the count of young objects.
YOUNG_OBJECTS_IN_A_COLLECTION = 8

seen = local()


class TextFilter:
    """Libraries copy the filters to their workers, by `pattern` or by pickling."""

    pattern = NEVER

    def match(self, text: Any) -> bool:
        seen.text = text
        return True

    def __reduce__(self) -> Any:
        return re.compile, (NEVER,)


class CategoryFilterType(type):
    def __subclasscheck__(cls, category: type) -> bool:
        if issubclass(category, ResourceWarning):
            attempt(report, gc.get_count()[0] < YOUNG_OBJECTS_IN_A_COLLECTION, _getframe().f_back)
        return False


class NoWarning(Warning, metaclass=CategoryFilterType):
    pass


def reduce_to_warning(kind: Any) -> Any:
    return type, (Warning(),)


copyreg.pickle(CategoryFilterType, reduce_to_warning)
FILTER = ("ignore", TextFilter(), NoWarning, None, 0)


def report(is_collecting: bool, frame: Any) -> None:
    """A collection runs in any test, so its frames and its test say nothing of who dropped the thing."""
    text = str(seen.text)
    frames, unowned = ([], ",unowned") if is_collecting else (frames_from(frame), "")
    file, descriptor = FILE.match(text), DESCRIPTOR.search(text)
    if file and file.group("fd"):
        tell("dropped,fd=" + file.group("fd"), ["", ""], frames)
    elif file and file.group("path"):
        tell("dropped,fd=next,type=file" + unowned, ["", file.group("path")], frames)
    elif descriptor:
        tell("dropped,fd=" + descriptor.group(1), ["", ""], frames)
    else:
        what = " ".join(OBJECT.sub(lambda found: found.group(1) or "", text.partition("\n")[0]).split())
        closes = ",fd=next" if is_collecting or CLOSES_ONE.match(text) else ""
        tell("dropped,type=object" + closes + unowned, ["", what], frames)


def filters() -> Any:
    """From Python 3.14, each context may have its own."""
    return getattr(warnings, "_get_filters", lambda: warnings.filters)()


def stop_listening() -> None:
    current = filters()
    current[:] = [each for each in current if each is not FILTER]


def listen() -> None:
    current = filters()
    if not current or current[0] is not FILTER:
        stop_listening()
        current.insert(0, FILTER)
