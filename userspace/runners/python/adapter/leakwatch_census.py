"""Finds objects that stand for the memory that a test kept, so that their holder can be looked for later.

It keeps their addresses, and never the objects.
"""
import gc
import sys
from array import array
from collections import OrderedDict, defaultdict, deque
from itertools import compress
from operator import not_
from typing import Any, Dict, Iterator, List, NamedTuple, Set, Tuple

from leakwatch_marks import relatives

SIZED_KINDS = (bytes, bytearray, str, array, list, tuple, dict, set, deque, defaultdict, OrderedDict)
SIZED = frozenset(map(id, SIZED_KINDS))
MAY_BE_UNTRACKED = frozenset(map(id, (dict, tuple)))
LEAST_LENGTH = 1024
CHUNK = 4096
MAX_DEPTH = 8
MAX_LENGTH_OPENED = 2_000_000
MAX_WITNESSES = 20_000
LARGE_SAMPLED = 256
YOUNG_SAMPLED = 32
LEAST_YOUNG = 300  # a runner keeps some dozens of objects for any test

Census = Dict[int, Tuple[type, int]]  # by address: the type and the bytes
Witness = NamedTuple("Witness", [("kind", type), ("bytes", int), ("test", str)])


def of_kinds(kinds: Any, objects: List[Any]) -> List[Any]:
    return list(compress(objects, map(kinds.__contains__, map(id, map(type, objects)))))


def chunks(objects: List[Any]) -> Iterator[List[Any]]:
    return (objects[start:start + CHUNK] for start in range(0, len(objects), CHUNK))


def large_objects(least_length: int = LEAST_LENGTH) -> Census:
    """The collector lists no string, nor a container of nothing else, so this looks inside its objects."""
    found: Census = {}
    numpy_array = getattr(sys.modules.get("numpy"), "ndarray", None)
    opened: Set[int] = set()

    def note(objects: List[Any]) -> List[Any]:
        """Returns those that are small enough to look inside."""
        sized = of_kinds(SIZED, objects)
        huge = set()
        for each in compress(sized, map(least_length.__le__, map(len, sized))):
            found[id(each)] = (type(each), each.__sizeof__())
            if len(each) > MAX_LENGTH_OPENED:
                huge.add(id(each))
        for each in of_kinds({id(numpy_array)}, objects) if numpy_array else ():
            size = each.nbytes if each.base is None else getattr(each.base, "nbytes", 0)
            if size >= least_length:
                found[id(each)] = (type(each), size)
        return [each for each in objects if id(each) not in huge] if huge else objects

    tracked = gc.get_objects()
    for start in chunks(tracked):
        level = note(start)
        for depth in range(MAX_DEPTH):
            following = []
            for chunk in chunks(level):
                inside = gc.get_referents(*chunk)
                plain = of_kinds(MAY_BE_UNTRACKED, note(inside))
                untracked = {id(each): each for each in compress(plain, map(not_, map(gc.is_tracked, plain)))}
                following += [untracked[key] for key in untracked.keys() - opened]
                opened.update(key for key, each in untracked.items() if len(each) > 16)
            level = following
    return found


def young_objects() -> Dict[int, type]:
    """Those that then survive a collection are a sample of the small objects that a test kept."""
    young = gc.get_objects(0) + gc.get_objects(1)
    return dict(zip(map(id, young), map(type, young)))


class Witnesses:
    def __init__(self) -> None:
        self.found: Dict[int, List[Witness]] = {}  # by address
        self.sizes: Dict[int, int] = {}  # of the large objects at the last census

    def take_large(self, steps: Dict[str, int]) -> None:
        """What is new or larger since the last census is the doing of the tests in `steps`."""
        heaviest = max(steps, key=steps.__getitem__, default="")
        share = sum(kept for name, kept in steps.items() if relatives(name) == relatives(heaviest))
        owner = heaviest if share > 0.9 * sum(steps.values()) else ""

        large = large_objects()
        grown = [(size - self.sizes.get(address, 0), address) for address, (kind, size) in large.items()]
        # What is larger than the tests' step was there before the first census.
        most = 1.25 * share if owner else float("inf")
        grown = sorted(each for each in grown if LEAST_LENGTH <= each[0] <= most)
        stride = len(grown) // LARGE_SAMPLED + 1
        for start in range(0, len(grown), stride):
            alike = grown[start:start + stride]
            address = alike[-1][1]
            self.add(address, Witness(large[address][0], sum(growth for growth, each in alike), owner))
        self.sizes = {address: size for address, (kind, size) in large.items()}

    def take_small(self, test: str, kept_bytes: int, young: Dict[int, type]) -> None:
        survivors = list(filter(young.__contains__, map(id, gc.get_objects())))
        sample = survivors[::len(survivors) // YOUNG_SAMPLED] if len(survivors) >= LEAST_YOUNG else []
        for address in sample:
            self.add(address, Witness(young[address], kept_bytes // len(sample), test))

    def add(self, address: int, witness: Witness) -> None:
        if len(self.found) < MAX_WITNESSES:
            self.found.setdefault(address, []).append(witness)
