"""Says what holds the memory and the descriptors that the tests left. It runs only if they left some."""
from _socket import socket
from collections import Counter
from io import FileIO
from posix import pread
from select import epoll
from typing import Any, Dict, List, Set, Tuple

from leakwatch_census import Witness
from leakwatch_marks import attempt, tell
from leakwatch_paths import Chain, PathSearch, Root

MAX_CHAINS_TOLD = 400
MAX_DATABASE_CHAINS = 2
WITH_DESCRIPTORS: Tuple[Any, ...] = (FileIO, socket, epoll)


def descriptor_of(thing: Any) -> Any:
    for kind in WITH_DESCRIPTORS:
        if issubclass(type(thing), kind):
            return attempt(kind.fileno, thing)
    return None


def is_open_database(thing: Any) -> bool:
    for base in type(thing).__mro__:
        if base.__name__ == "Connection" and base.__module__ == "sqlite3":
            return attempt(vars(base)["total_changes"].__get__, thing) is not None
    return False


def without_wrappers(chain: Chain) -> str:
    """The file object that the user's code has is the end of the chain, and not the layers inside it."""
    text = chain.text
    for layer in ".<FileIO>", ".raw", ".buffer":
        text = text[:-len(layer)] if text.endswith(layer) else text
    return text


def up_to_collection(chain: Chain) -> Chain:
    """A leak is the collection that grows. What its items consist of would split it in many chains."""
    start, star, rest = chain.text.partition("[*]")
    is_on_the_way = len(rest) > 0 and rest.count("[*]") > 0 and rest.startswith(".")
    return chain._replace(text=start + star + (rest.partition("[*]")[0] + star if is_on_the_way else ""))


class HolderReport:
    def __init__(self, witnesses: Dict[int, List[Witness]], descriptors: Set[int]) -> None:
        self.witnesses, self.descriptors = witnesses, descriptors
        self.bytes_sought = self.bytes_unfound = sum(each.bytes for at in witnesses.values() for each in at)
        self.descriptors_unfound = set(descriptors)
        self.may_own: Dict[int, bool] = {}  # by the type's address
        self.search = PathSearch(self.is_wanted, self.is_complete)

    def is_complete(self) -> bool:
        return not self.descriptors_unfound and self.bytes_unfound <= self.bytes_sought // 50

    def is_wanted(self, thing: Any) -> bool:
        if id(thing) in self.witnesses:
            self.bytes_unfound -= sum(witness.bytes for witness in self.witnesses[id(thing)])
            return True
        kind = type(thing)
        if id(kind) not in self.may_own:
            is_connection = any(base.__name__ == "Connection" for base in kind.__mro__)
            self.may_own[id(kind)] = is_connection or issubclass(kind, WITH_DESCRIPTORS)
        if self.may_own[id(kind)]:
            self.descriptors_unfound.discard(descriptor_of(thing))
        return self.may_own[id(kind)]

    def send(self, runner_roots: List[Root]) -> None:
        attempt(self.search.run, runner_roots)
        attempt(self.send_descriptors)
        attempt(self.send_memory)
        vars(self.search).clear()  # or it would keep every object that it met, and their finalisers waiting

    def send_descriptors(self) -> None:
        owners = [(descriptor_of(thing), thing) for thing in self.search.found]
        for fd, thing in [owner for owner in owners if owner[0] in self.descriptors][:MAX_CHAINS_TOLD]:
            tell("holder,fd=%d" % fd, ["", without_wrappers(self.search.chain_to(thing))])

        # SQLite does not tell its descriptors, so this is sure only where its connections are held alike.
        chains = {self.search.chain_to(each).text for each in filter(is_open_database, self.search.found)}
        if not 0 < len(chains) <= MAX_DATABASE_CHAINS:
            return
        for fd in sorted(self.descriptors_unfound)[:MAX_CHAINS_TOLD]:
            if attempt(pread, fd, 15, 0) == b"SQLite format 3":
                for chain in sorted(chains):
                    tell("holder,fd=%d" % fd, ["", chain])

    def send_memory(self) -> None:
        held: "Counter[Tuple[str, Chain]]" = Counter()
        weighed = [
            (witness, thing)
            for thing in self.search.found
            for witness in self.witnesses.get(id(thing), ())
            if type(thing) is witness.kind  # or else its address has been reused
        ]
        weighed.sort(key=lambda pair: -pair[0].bytes)
        chains: Dict[int, Chain] = {}  # by the parent, since an object's siblings have the same
        for witness, thing in weighed:
            parent = self.search.parents[id(thing)]
            key = id(parent if type(parent) in (list, set, tuple) else thing)
            if key not in chains:
                chains[key] = up_to_collection(self.search.chain_to(thing))
            held[witness.test, chains[key]] += witness.bytes
        for (test, chain), size in held.most_common(MAX_CHAINS_TOLD):
            bounded = ",bounded" if chain.is_bounded else ""
            tell("holder,memory,bytes=%d%s" % (size, bounded), [test, chain.text])
