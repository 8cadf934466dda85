"""Asks the allocators how much is alive: malloc, and Python's own for small objects."""
import sys
from posix import O_RDONLY, close, read, sysconf
from posix import open as open_file
from typing import Any, NamedTuple

from leakwatch_marks import attempt

PAGE_BYTES = sysconf("SC_PAGE_SIZE")
STATISTICS_BYTES = 16384
USUAL_BLOCK_BYTES = 64
MALLOC_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split()

Heap = NamedTuple("Heap", [("live", int), ("pool", int), ("in_small_objects", int)])


def private_bytes() -> int:
    try:
        statm = open_file("/proc/self/statm", O_RDONLY)
    except Exception:  # no /proc, no descriptor to spare, or an audit hook that objects
        return 0
    try:
        fields = read(statm, 256).split()
        return (int(fields[1]) - int(fields[2])) * PAGE_BYTES
    finally:
        close(statm)


def figure_after(label: bytes, text: bytes) -> int:
    return int(text.partition(label)[2].partition(b"=")[2].partition(b"\n")[0].replace(b",", b""))


def count_objects() -> int:
    """Free-threaded Python's mimalloc gives no totals, so this adds up the objects. It is slow."""
    from leakwatch_census import large_objects

    large = large_objects(least_length=128).values()
    large_bytes = sum(size for kind, size in large if kind.__module__ != "numpy")  # malloc has those
    return sys.getallocatedblocks() * USUAL_BLOCK_BYTES + large_bytes


class Allocators:
    """What an allocator does not tell is left out of `pool`, and leakwatch counts its pages instead."""

    def __init__(self) -> None:
        self.malloc_info: Any = None
        self.print_statistics: Any = None
        self.uses_mimalloc = False
        attempt(self.bind)

    def bind(self) -> None:
        import ctypes

        library = ctypes.PyDLL(None)  # its calls keep the GIL
        for name, integer in ("mallinfo", ctypes.c_uint), ("mallinfo2", ctypes.c_size_t):
            if hasattr(library, name):
                self.malloc_info = library[name]
                fields = [(field, integer) for field in MALLOC_FIELDS]
                self.malloc_info.restype = type("MallocInfo", (ctypes.Structure,), {"_fields_": fields})

        # sys._debugmallocstats prints the same, but only to stderr.
        library.fmemopen.restype = ctypes.c_void_p
        self.text = ctypes.create_string_buffer(STATISTICS_BYTES)
        self.stream = ctypes.c_void_p(library.fmemopen(self.text, ctypes.c_size_t(STATISTICS_BYTES), b"w"))
        self.rewind = library.rewind  # it flushes too
        print_statistics = library["_PyObject_DebugMallocStats"]
        if self.stream and print_statistics(self.stream):
            self.rewind(self.stream)
            self.uses_mimalloc = b"bytes in allocated blocks" not in self.text.value
            self.print_statistics = None if self.uses_mimalloc else print_statistics

    def read(self) -> Heap:
        live = pool = small = 0
        if self.malloc_info:
            info = self.malloc_info()
            live, pool = info.uordblks + info.hblkhd, info.arena + info.hblkhd
        if self.print_statistics:
            self.print_statistics(self.stream)
            self.rewind(self.stream)
            text = self.text.value
            small = figure_after(b"bytes in allocated blocks", text)
            pool += figure_after(b"bytes/arena", text)
        if self.uses_mimalloc:
            live += count_objects()
        return Heap(live + small, pool, small)
