"""Small leaks in Python's heap and in malloc's, what holds them, and the growth that is no leak."""
import pytest

from harness import CACHE, MIB, PYTEST

LEAKS = """
    import collections, ctypes, functools, pytest
    import shop

    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    EIGHT = pytest.mark.parametrize("n", range(8))

    @EIGHT
    def test_caches(n): shop.thumbnail(f"secret-{n}")

    @EIGHT
    def test_logs(n): shop.audit.record(n)

    @EIGHT
    def test_leaks_in_c(n):
        for _ in range(128):
            ctypes.memset(libc.malloc(16 << 10), 1, 16 << 10)

    @EIGHT
    def test_only_borrows(n): assert len(bytes([n]) * (2 << 20))

    class TestPlain:
        def setup_method(self): self.samples = bytearray(b"s") * (2 << 20)
        def test_a(self): pass
        def test_b(self): pass
        def test_c(self): pass
        def test_d(self): pass
        def test_e(self): pass
"""
SHOP = """
    _THUMBS = {}

    def thumbnail(name):
        _THUMBS[name] = bytes([len(name)]) * (2 << 20)

    class Audit:
        def __init__(self): self.entries = []
        def record(self, n): self.entries.append([{"row": [row, n]} for row in range(7000)])

    audit = Audit()
"""


def by_test(run, severity="leak"):
    """Each memory finding, by its first test's function or class."""
    return {
        finding["tests"][0].split("::")[1].split("[")[0]: finding
        for finding in run.findings("memory", severity)
    }


def test_small_leaks_are_found_each_with_its_own_holder(project):
    project.write("shop.py", SHOP)
    run = project.watch_pytest(LEAKS)
    found = by_test(run)
    assert {name: len(finding["tests"]) for name, finding in found.items()} == {
        "test_caches": 8, "test_logs": 8, "test_leaks_in_c": 8, "TestPlain": 5
    }
    assert found["test_leaks_in_c"]["bytes"] == pytest.approx(16 * MIB, abs=MIB)
    assert {name: finding["held_by"][:1] for name, finding in found.items()} == {
        "test_caches": ["shop._THUMBS[*]"],
        "test_logs": ["shop.audit.entries[*]"],
        "test_leaks_in_c": [],
        "TestPlain": ["<TestPlain instance kept by pytest>.samples"],
    }
    assert "secret" not in str(run.report["findings"])


def test_a_raised_threshold_silences_small_leaks(project):
    project.write("shop.py", SHOP)
    project.write(".leakwatch.yaml", "thresholds: {memory: 200M}")
    assert project.watch_pytest(LEAKS, "-k", "caches").report["findings"] == []


def test_caches_that_fill_and_fixtures_that_empty_are_no_leaks(project):
    run = project.watch_pytest(
        """
        import functools, pytest
        RECENT, load = [], functools.lru_cache(64)(lambda n: bytes([n]) * (2 << 20))

        @pytest.fixture(scope="session")
        def rows():
            rows = []
            yield rows
            rows.clear()

        @pytest.mark.parametrize("n", range(8))
        def test_fills_a_fixture(rows, n): rows.extend(bytes([n]) * 4000 for _ in range(500))

        @pytest.mark.parametrize("n", range(16))
        def test_evicts(n): RECENT[:] = RECENT[-7:] + [bytes([n]) * (2 << 20)]

        @pytest.mark.parametrize("n", range(8))
        def test_is_not_full_yet(n): load(n)

        @pytest.mark.parametrize("n", range(8))
        def test_makes_garbage(n):
            cycle = [bytes([n]) * (2 << 20)]
            cycle.append(cycle)

        def test_last(): pass
    """
    )
    assert run.verdict == "clean"
    evidence = {name: finding["evidence"] for name, finding in by_test(run, "note").items()}
    assert set(evidence) == {"test_evicts", "test_is_not_full_yet"}
    assert "levelled off" in evidence["test_evicts"] and "limit" in evidence["test_is_not_full_yet"]


def test_what_the_harness_keeps_for_every_test_blames_none(project):
    project.write(
        "conftest.py", "SEEN = []\ndef pytest_runtest_logfinish(): SEEN.append(bytearray(b'r') * 300_000)"
    )
    source = "import pytest\n@pytest.mark.parametrize('n', range(150))\ndef test_x(n): pass"
    run = project.watch_pytest(source)
    (slope,) = run.report["findings"]
    assert (slope["kind"], slope["tests"], slope["held_by"]) == ("slope", [], ["conftest.SEEN[*]"])


@pytest.mark.parametrize("spare_seconds, borrows_every", [(0, 50), (-100, 550)], ids=["read", "out of time"])
def test_the_usual_growth_of_many_tests_starts_no_search_for_holders(project, spare_seconds, borrows_every):
    project.write(
        "conftest.py",
        f"""
        import atexit, sys
        SEEN = []
        def pytest_runtest_logfinish():
            if not SEEN:
                sys.modules["leakwatch_session"].Session.memory.for_readings.seconds += {spare_seconds}
            SEEN.append(bytearray(b"r") * 4000)
        atexit.register(lambda: print("searched:", "leakwatch_census" in sys.modules))
    """,
    )
    run = project.watch_pytest(
        f"""
        import mmap, pytest
        @pytest.mark.parametrize("n", range(1200))
        def test_borrows_at_times(n):
            if (n + 1) % {borrows_every} == 0:
                mmap.mmap(-1, 8 << 20).write(bytes(8 << 20))
    """
    )
    assert run.report["findings"] == [] and "searched: False" in run.stdout


FRAGMENTS = """
    import mmap, pytest
    FEW, KEPT = [], []

    def test_frees_nearly_all():
        pieces = [bytes([n % 256]) * 2048 for n in range(75_000)]
        FEW.extend(pieces[::25])
        del FEW[::2]

    def test_reserves(): KEPT.append(bytes(200 << 20)[:0])

    def test_keeps(): KEPT.extend(bytes([n % 256]) * 3000 for n in range(40_000))
"""


@pytest.mark.parametrize(
    "python",
    ["/usr/bin/python3", pytest.param(CACHE / "python-3.14t/bin/python", marks=pytest.mark.conda)],
    ids=["glibc", "mimalloc"],
)
def test_pages_that_an_allocator_keeps_are_no_leak_and_hide_none(project, python):
    project.write("test_suite.py", FRAGMENTS)
    run = project.watch(python, *PYTEST[1:])
    assert run.blamed("memory") == {"test_keeps"} and not run.findings(severity="suspect")


def test_memory_mapped_beside_the_heap_counts_and_untouched_blocks_do_not(project):
    run = project.watch_pytest(
        """
        import mmap
        KEPT = []
        def test_reserves(): KEPT.append(bytes(300 << 20))
        def test_maps():
            KEPT.append(mmap.mmap(-1, 120 << 20, flags=mmap.MAP_PRIVATE))
            for _ in range(120): KEPT[-1].write(b"m" * (1 << 20))
    """
    )
    assert run.blamed("memory", None) == {"test_maps"} and run.verdict == "leaks"
