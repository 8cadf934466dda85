"""Finds the shortest chain of references to an object, from the suite's own code where there is one.

A chain has names and types, and never a value: a dictionary's key is written as [*].
"""
import gc
import sys
from collections import deque
from time import process_time
from types import FrameType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple

from leakwatch_marks import FOLDER, attempt

MAX_OBJECTS = 1_000_000  # some 100 MiB while it searches
MAX_SECONDS = 3.0
MAX_LENGTH_OPENED = 2_000_000
MAX_STEPS_SHOWN = 8
COLLECTIONS = (list, tuple, set, frozenset, deque, dict)
LEAVES = frozenset(map(id, (int, float, bool, type(None), type((lambda: None).__code__))))
IMPORT_MACHINERY = ("__loader__", "__spec__", "__builtins__")

Root = Tuple[str, Any]
Chain = NamedTuple("Chain", [("text", str), ("is_bounded", bool)])


def namespace_of(holder: Any) -> Dict[str, Any]:
    """Runs none of the object's own code: a proxy's __getattr__ may do anything."""
    for base in type(holder).__mro__:
        slot = vars(base).get("__dict__")
        if type(slot).__name__ in ("getset_descriptor", "member_descriptor"):
            return attempt(slot.__get__, holder) or {}  # type: ignore[union-attr]
    return {}


def is_a(thing: Any, kinds: Any) -> bool:
    return issubclass(type(thing), kinds)  # isinstance would ask for __class__


def rank_of(module: Any) -> int:
    """The project's code, then its tests, then libraries."""
    file = str(namespace_of(module).get("__file__") or "")
    if not file or "-packages/" in file or "/lib/python3" in file:
        return 2
    return 1 if "test" in file.rpartition("/")[2] else 0


def module_roots(modules: Dict[str, Any]) -> List[List[Root]]:
    """A function or a class is named after the module that defines it, and not after one that imports it."""
    ranks: List[List[Root]] = [[], [], [], []]
    for module_name, module in modules.items():
        rank, names = rank_of(module), namespace_of(module)
        if str(names.get("__file__")).startswith(FOLDER):
            continue
        for name, value in list(names.items()):
            if type(name) is str and name not in IMPORT_MACHINERY and not name.startswith("@"):
                home = value.__module__ if type(value) is FunctionType else None
                home = namespace_of(value).get("__module__") if is_a(value, type) else home
                is_imported = type(home) is str and home != module_name
                ranks[3 if is_imported else rank].append(("%s.%s" % (module_name, name), value))
    return ranks


def thread_roots() -> Iterator[Root]:
    for top in sys._current_frames().values():
        frame: Optional[FrameType] = top
        while frame is not None:
            if not frame.f_code.co_filename.startswith(FOLDER):
                for name, value in list(frame.f_locals.items()):
                    yield "<running %s>.%s" % (frame.f_code.co_name, name), value
            frame = frame.f_back


def attribute_name(holder: Any, held: Any) -> Optional[str]:
    for name, value in list(namespace_of(holder).items()):
        if value is held and type(name) is str:
            return name
    for base in type(holder).__mro__:
        for name, slot in vars(base).items():
            if type(slot) is MemberDescriptorType and attempt(slot.__get__, holder) is held:
                return name
    return None


def is_own_dict(holder: Any, held: Any, inside: Any) -> bool:
    """A class shows its dictionary only through a proxy, so identity cannot tell."""
    return attribute_name(holder, held) in (None, "__dict__") and attribute_name(holder, inside) is not None


def has_size_limit(holder: Any) -> bool:
    if is_a(holder, deque):
        return vars(deque)["maxlen"].__get__(holder) is not None
    if type(holder).__name__ == "_lru_cache_wrapper":
        return holder.cache_info().maxsize is not None
    return any(name == "_Cache__maxsize" for name in namespace_of(holder))  # cachetools


def describe(root: str, path: List[Any]) -> Chain:
    steps: List[str] = []
    at = 0
    while at + 1 < len(path):
        holder, held = path[at], path[at + 1]
        later = path[at + 2:at + 4]
        if type(holder) is FunctionType and held is holder.__closure__ and len(later) == 2:
            place = [cell is later[0] for cell in held].index(True)
            steps.append("." + holder.__code__.co_freevars[place])
            at += 2
        elif type(holder) is FunctionType and held is holder.__defaults__:
            steps.append(".__defaults__")
        elif later and type(held) is dict and is_own_dict(holder, held, later[0]):
            steps.append(".%s" % attribute_name(holder, later[0]))
            at += 1
        elif type(holder).__name__ == "_lru_cache_wrapper":
            steps.append(".<cache>")
            break
        else:
            name = attribute_name(holder, held)
            unnamed = "[*]" if is_a(holder, COLLECTIONS) else ".<%s>" % type(held).__name__
            steps.append("." + name if name else unnamed)
        at += 1
    if len(steps) > MAX_STEPS_SHOWN:
        steps[MAX_STEPS_SHOWN:] = ["\u2026"]
    return Chain(root + "".join(steps), any(attempt(has_size_limit, holder) for holder in path))


class PathSearch:
    """Breadth first, from one rank of roots after another. It never passes through a module."""

    def __init__(self, is_wanted: Callable[[Any], bool], is_complete: Callable[[], bool]) -> None:
        self.is_wanted, self.is_complete = is_wanted, is_complete
        self.deadline = process_time() + MAX_SECONDS
        self.parents: Dict[int, Any] = {}  # by address; None for a root
        self.root_names: Dict[int, str] = {}
        self.found: List[Any] = []
        self.numpy_array = getattr(sys.modules.get("numpy"), "ndarray", None)

    def run(self, runner_roots: List[Root]) -> None:
        tracked = gc.get_objects()
        modules = {name: module for name, module in list(sys.modules.items()) if is_a(module, ModuleType)}
        for module in modules.values():
            self.parents[id(module)] = self.parents[id(namespace_of(module))] = None
        own, tests, libraries, imported = module_roots(modules)
        # Through a test's function or a fixture, the runner's objects would lead to everything.
        for roots in own, tests, runner_roots, libraries, imported:
            self.search(roots)
        self.search(thread_roots())
        self.search(self.unseen_roots(tracked))

    def unseen_roots(self, tracked: List[Any]) -> Iterator[Root]:
        """What no object refers to is held from C. Garbage is not, since its cycle refers to it."""
        unreached = [each for each in tracked if id(each) not in self.parents]
        referred = set(map(id, gc.get_referents(*unreached)))
        for each in unreached:
            if id(each) not in referred and type(each) is not FrameType:
                function = getattr(each, "__func__", each) if type(each).__name__ == "method" else each
                name = function.__qualname__ if type(function) is FunctionType else type(each).__name__
                yield "<an exit hook or an extension holds %s>" % name, each

    def is_over(self) -> bool:
        return self.is_complete() or len(self.parents) > MAX_OBJECTS or process_time() > self.deadline

    def search(self, roots: Iterable[Root]) -> None:
        if self.is_over():
            return
        parents, is_wanted = self.parents, self.is_wanted
        level = []
        for name, root in roots:
            if id(root) not in parents and id(type(root)) not in LEAVES:
                parents[id(root)], self.root_names[id(root)] = None, name
                level.append(root)
        while level:
            self.found += filter(is_wanted, level)
            following = []
            for count, holder in enumerate(level):
                if count % 1024 == 0 and self.is_over():
                    return
                for held in self.inside(holder):
                    if id(held) not in parents and id(type(held)) not in LEAVES:
                        parents[id(held)] = holder
                        following.append(held)
            level = following

    def inside(self, holder: Any) -> List[Any]:
        kind = type(holder)
        if kind is self.numpy_array:
            return [holder.base]
        if (kind is list or kind is dict or kind is set) and len(holder) > MAX_LENGTH_OPENED:
            return []
        held = gc.get_referents(holder)
        if held and kind.__flags__ & 512:  # an instance of a class does not hold what its class holds
            return [each for each in held if each is not kind]
        return held

    def chain_to(self, thing: Any) -> Chain:
        path = [thing]
        while self.parents[id(path[-1])] is not None:
            path.append(self.parents[id(path[-1])])
        return describe(self.root_names[id(path[-1])], path[::-1])
