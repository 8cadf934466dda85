"""Frees garbage, so that it is not called a leak, without running any of the suite's finalisers early.

A finaliser can close a connection, print a warning or fail a test. So while the suite runs, objects that
have one are kept out of the collection. They are collected only as the interpreter is about to do so itself.
"""
import atexit
from functools import partial
from gc import collect, get_objects
from itertools import compress
from sys import getrefcount
from typing import Any, Callable, List, Optional
from weakref import ref

# Their weak references' callbacks only tidy a container.
TIDYING_MODULES = ("weakref", "_weakrefset")
METHOD_IN_C, FUNCTION, FUNCTION_IN_C = type(str.join), type(lambda: None), type(len)


def has_finaliser(kind: type) -> bool:
    if kind.__name__ in ("BytesIO", "StringIO") and kind.__module__ == "_io":
        return False
    # An extension's connection closes itself as it is freed, with no __del__ to show for it.
    namespaces = map(vars, kind.__mro__)
    return any("__del__" in names or type(names.get("close")) is METHOD_IN_C for names in namespaces)


def has_own_callback(reference: Any) -> bool:
    callback = vars(ref)["__callback__"].__get__(reference)
    if type(callback) is FUNCTION:
        return callback.__module__ not in TIDYING_MODULES
    return callback is not None and type(callback) is not FUNCTION_IN_C


def objects_with_finalisers() -> List[Any]:
    objects = get_objects()
    kinds = list(map(type, objects))
    distinct = dict(zip(map(id, kinds), kinds))  # a metaclass may make its classes unhashable

    def those(is_wanted: Callable[[type], bool]) -> Any:
        wanted = {key for key, kind in distinct.items() if is_wanted(kind)}
        return compress(objects, map(wanted.__contains__, map(id, kinds)))

    found = list(those(has_finaliser))
    found += map(ref.__call__, filter(has_own_callback, those(lambda kind: issubclass(kind, ref))))
    unique = list(dict(zip(map(id, found), found)).values())
    del objects[:], kinds[:], found[:]
    return unique


def take_orphans(kept: List[Any]) -> List[Any]:
    """Moves out the objects that only `kept` refers to now."""
    kept.append(object())
    counts = list(map(getrefcount, kept))
    del kept[-1]
    orphans = [each for each, count in zip(kept, counts) if count == counts[-1]]
    kept[:] = [each for each, count in zip(kept, counts) if count != counts[-1]]
    return orphans


def collect_without_finalisers() -> bool:
    """An object that loses its garbage owner gets a new one of the same age, so it goes no sooner."""
    kept = objects_with_finalisers()
    collect(1)
    young = take_orphans(kept)
    collect()
    old = take_orphans(kept)
    old.append(old)
    collect(1)  # makes `old` old
    young = young[:]
    young.append(young)
    return True


class LastCollection:
    """Runs after the suite's exit hooks, because it was registered before them."""

    generations: List[int] = []
    before: Optional[Callable[[], None]] = None
    after: Optional[Callable[[], None]] = None

    @classmethod
    def begin(cls) -> None:
        if cls.before:
            cls.before()

    @classmethod
    def end(cls) -> None:
        if cls.after and cls.generations:
            cls.after()


atexit.register(LastCollection.end)
# Called from C, so that a finaliser's warning names no frame of ours. An empty list makes it do nothing.
atexit.register(partial(next, map(collect, LastCollection.generations), None))
atexit.register(LastCollection.begin)
