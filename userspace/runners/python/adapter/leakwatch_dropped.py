"""Reports what a finaliser closes: all that ResourceWarning is raised for, whether or not it is shown.

A warning is compared with the first filter before any other. Ours notes the text and the category, and
lets the suite's own filters decide as they would have.
"""
import copyreg
import gc
import re
import warnings
from sys import _getframe
from threading import local
from typing import Any, Dict, List, Tuple

from leakwatch_marks import attempt, frames_from, tell

NEVER = "(?!)"
MAX_WARNINGS_MOVED = 10_000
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


class ShownOnce:
    """Python skips the filters for a warning that it has shown, which would hide later tests' drops.

    So between tests its note of such a warning is moved here, and our filter ignores the warning instead.
    """

    recent: List[Tuple[Dict[Any, Any], Any]] = []  # a module's registry, and the warning's key in it
    moved: Dict[Tuple[int, Any], Tuple[Dict[Any, Any], int]] = {}  # with the version of the filters

    @classmethod
    def has_been_shown(cls, frame: Any) -> bool:
        registry, key = frame.f_globals["__warningregistry__"], (seen.text, ResourceWarning, frame.f_lineno)
        if (id(registry), key) in cls.moved and cls.moved[id(registry), key][1] == registry.get("version"):
            return True
        if len(cls.recent) + len(cls.moved) < MAX_WARNINGS_MOVED:
            cls.recent.append((registry, key))
        return False

    @classmethod
    def move_here(cls) -> None:
        while cls.recent:
            registry, key = cls.recent.pop()
            if registry.pop(key, False):
                cls.moved[id(registry), key] = registry, registry["version"]

    @classmethod
    def move_back(cls) -> None:
        while cls.moved:
            (address, key), (registry, version) = cls.moved.popitem()
            if registry.get("version") == version:
                registry[key] = True


class CategoryFilterType(type):
    def __subclasscheck__(cls, category: type) -> bool:
        if not issubclass(category, ResourceWarning):
            return False
        attempt(report, gc.get_count()[0] < YOUNG_OBJECTS_IN_A_COLLECTION, _getframe().f_back)
        return bool(attempt(ShownOnce.has_been_shown, _getframe().f_back))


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
        what = what.replace("subprocess is still running", "subprocess.Popen")
        closes = ",fd=next" if is_collecting or CLOSES_ONE.match(text) else ""
        tell("dropped,type=object" + closes + unowned, ["", what], frames)


def filters() -> Any:
    """From Python 3.14, each context may have its own."""
    return getattr(warnings, "_get_filters", lambda: warnings.filters)()


def stop_listening() -> None:
    ShownOnce.move_back()
    current = filters()
    current[:] = [each for each in current if each is not FILTER]


def listen() -> None:
    ShownOnce.move_here()
    current = filters()
    if not current or current[0] is not FILTER:
        current[:] = [FILTER] + [each for each in current if each is not FILTER]
