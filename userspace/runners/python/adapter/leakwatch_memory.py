"""Decides when to read the heap and when to collect, so that small leaks show at little cost."""
import sys
from gc import isenabled
from resource import RUSAGE_SELF, getrusage
from time import process_time
from typing import Any, Dict, Set

from leakwatch_garbage import collect_without_finalisers
from leakwatch_heap import PAGE_BYTES, Allocators, Heap, private_bytes
from leakwatch_marks import attempt, family, mark, relatives

NOTABLE_STEP_BYTES = 120 << 10
STEP_WORTH_COLLECTING_BYTES = 480 << 10
LARGE_GROWTH_BYTES = 16 << 20
FAULTS_WORTH_A_READING = 24
FAULTS_WORTH_COUNTING = 200
READINGS_AFTER_A_STEP = 8
HUGE_PAGE_BYTES = 2 << 20
MOST_BYTES_OF_A_MODULE = 256 << 10
STEPS_WORTH_A_CENSUS_BYTES = 900 << 10
MOST_USUAL_BYTES_UNREAD = 1 << 20
MOST_TESTS_UNREAD = 48  # or what the runner keeps for them all would pass for the next test's
MAX_TESTS_TRACED = 5
LONGEST_TRACED_SECONDS = 0.25  # of CPU time, in the case before

# A finding needs at least this: in notable steps, in growth beyond the usual, or in pages.
STEPS_AT_STAKE_BYTES = 3 << 20
GROWTH_AT_STAKE_BYTES = 12 << 20
USUAL_BYTES_PER_TEST = 16 << 10
PAGES_AT_STAKE_BYTES = 24 << 20


def census() -> Any:
    return __import__("leakwatch_census")  # a healthy suite never needs it


def allocations() -> Any:
    return __import__("leakwatch_allocations")


class Steps:
    """What tests seem to have kept. Small steps make a finding only among related tests."""

    def __init__(self) -> None:
        self.by_test: Dict[str, int] = {}
        self.by_module: Dict[str, int] = {}
        self.most_by_a_test = self.most_in_a_module = 0

    def add(self, test: str, step: int) -> None:
        module = test.partition("::")[0] if "::" in test else relatives(test).rpartition(".")[0]
        self.by_test[test] = self.by_test.get(test, 0) + step
        self.by_module[module] = self.by_module.get(module, 0) + step
        self.most_by_a_test = max(self.most_by_a_test, self.by_test[test])
        self.most_in_a_module = max(self.most_in_a_module, self.by_module[module])


class Budget:
    """Some seconds of CPU time, and a share of what the process has used."""

    def __init__(self, seconds: float, share: float) -> None:
        self.seconds, self.share = seconds, share

    def allows(self, used_seconds: float = 0) -> bool:
        return self.seconds + self.share * (used_seconds or process_time()) > 0

    def __enter__(self) -> None:
        self.began = process_time()

    def __exit__(self, *exception: Any) -> None:
        self.seconds -= process_time() - self.began


class MemoryWatch:
    """Its methods return the options for the marker that is due."""

    def __init__(self, finds_holders: bool) -> None:
        self.finds_holders = finds_holders
        self.allocators = Allocators()
        self.for_readings = Budget(0.03, 0.002)
        self.for_collections = Budget(0.7, 0.01)
        self.for_censuses = Budget(1.0, 0.01)
        self.steps = Steps()  # the notable ones
        self.steps_with_imports: Dict[str, int] = {}
        self.unwitnessed = Steps()  # those since the last census
        self.real_steps: Dict[str, int] = {}  # by related tests: how many steps a collection did not undo
        self.witnesses: Any = None
        self.traced: Set[str] = set()  # families of tests
        self.is_tracing = False
        self.last_began = ("", 0.0)  # a family, and the CPU time then
        self.last_name = ""
        self.last_step = 0
        self.tests = self.tests_at_reading = 0
        self.eager_readings = 0
        self.has_skipped = False
        self.has_skipped_faults = False
        self.now()
        self.first_level = self.collected_level = self.level
        self.first_pages = private_bytes()
        self.start_interval()

    def options(self, is_collected: bool = False) -> str:
        pool = "" if self.allocators.uses_mimalloc else ",pool=%d" % self.heap.pool
        return ",heap=%d%s%s" % (self.heap.live, pool, "" if is_collected else ",uncollected")

    def now(self, is_collected: bool = False) -> str:
        self.heap: Heap = self.allocators.read()
        self.level: int = self.heap.live or private_bytes()
        return self.options(is_collected)

    def start_interval(self) -> None:
        self.faults, self.modules = getrusage(RUSAGE_SELF).ru_minflt, len(sys.modules)

    def faults_worth_a_reading(self) -> int:
        return FAULTS_WORTH_COUNTING if self.allocators.uses_mimalloc else FAULTS_WORTH_A_READING

    def before_test(self, name: str) -> str:
        """What a class's or a module's set-up took is not the next test's."""
        if self.unwitnessed.by_test and relatives(name) != relatives(self.last_name):
            if self.unwitnessed.most_by_a_test >= STEPS_WORTH_A_CENSUS_BYTES or self.has_many_steps():
                self.take_census()
        self.last_name = name
        if getrusage(RUSAGE_SELF).ru_minflt - self.faults < self.faults_worth_a_reading():
            return ""
        self.start_interval()
        return self.now()

    def trace_if_due(self, name: str) -> None:
        """In basic mode, as a test begins."""
        (last_family, began), self.last_began = self.last_began, (family(name), process_time())
        if self.last_step < NOTABLE_STEP_BYTES or last_family != family(name) or last_family in self.traced:
            return
        is_short = process_time() - began < LONGEST_TRACED_SECONDS
        if is_short and self.has_many_steps() and len(self.traced) < MAX_TESTS_TRACED:
            self.traced.add(last_family)
            modules = len(sys.modules)
            self.is_tracing = allocations().begin_tracing()
            self.modules += len(sys.modules) - modules  # our own imports explain no step

    def after_test(self, name: str) -> str:
        if self.is_tracing:
            self.is_tracing = False
            attempt(allocations().end_tracing, name)
        self.tests += 1
        self.last_step = 0
        usage = getrusage(RUSAGE_SELF)
        faults, self.faults = usage.ru_minflt - self.faults, usage.ru_minflt
        has_faulted = faults >= self.faults_worth_a_reading()
        if self.allocators.uses_mimalloc:
            budget = self.for_collections
            is_due = has_faulted and (budget.allows() or faults * PAGE_BYTES >= LARGE_GROWTH_BYTES)
        else:
            budget = self.for_readings
            is_needed = has_faulted or self.tests - self.tests_at_reading >= MOST_TESTS_UNREAD
            is_due = is_needed or self.eager_readings > 0 or budget.allows(usage.ru_utime + usage.ru_stime)
        if not is_due:
            self.has_skipped = True
            self.has_skipped_faults = self.has_skipped_faults or has_faulted
            return ""

        modules = len(sys.modules) - self.modules
        before, heap_before = self.level, self.heap
        with budget:
            options = self.now()
        is_shared = self.has_skipped and (self.has_skipped_faults or not has_faulted)
        if self.has_skipped and not is_shared:  # pages that this test touched must explain most of the rise
            is_shared = 2 * faults * PAGE_BYTES < self.level - before < HUGE_PAGE_BYTES
        own_step = 0 if is_shared else self.level - before - self.usual_bytes_unread()
        if self.is_worth_collecting(name, own_step):
            options = self.collect(name, before, heap_before)
        self.start_interval()
        return options + self.note_step(name, self.level - before, is_shared, modules)

    def usual_bytes_unread(self) -> int:
        """The runner keeps a little for each test, and a reading after skipped ones includes theirs."""
        return min((self.tests - self.tests_at_reading - 1) * USUAL_BYTES_PER_TEST, MOST_USUAL_BYTES_UNREAD)

    def note_step(self, name: str, step: int, is_shared: bool, modules: int) -> str:
        own_step = step - self.usual_bytes_unread()
        self.has_skipped = self.has_skipped_faults = False
        is_steep = step >= NOTABLE_STEP_BYTES * (self.tests - self.tests_at_reading if is_shared else 1)
        self.eager_readings = READINGS_AFTER_A_STEP if is_steep else self.eager_readings - 1
        self.tests_at_reading = self.tests
        self.last_step = step
        if is_shared:
            return ",earlier=%d" % max(step, 0)  # a leak into free pages may be any of theirs
        if step < NOTABLE_STEP_BYTES:
            return ""
        if own_step < NOTABLE_STEP_BYTES:
            return ",earlier=%d" % step if step < STEPS_WORTH_A_CENSUS_BYTES else ""
        if step <= modules * MOST_BYTES_OF_A_MODULE:
            self.steps_with_imports[name] = step
            return ",imported"
        self.steps.add(name, own_step)
        self.unwitnessed.add(name, own_step)
        return ""

    def has_many_steps(self) -> bool:
        return self.unwitnessed.most_in_a_module >= STEPS_AT_STAKE_BYTES

    def is_worth_collecting(self, name: str, step: int) -> bool:
        self.collected_level = min(self.collected_level, self.level)
        # A collection takes time in proportion to the heap, so a larger heap must grow more.
        is_large = self.level - self.collected_level >= max(LARGE_GROWTH_BYTES, self.collected_level // 8)
        is_in_doubt = step >= STEP_WORTH_COLLECTING_BYTES and self.real_steps.get(relatives(name), 0) < 2
        # A lone small step makes no finding, whether or not it is garbage.
        matters = is_in_doubt and (step >= STEPS_WORTH_A_CENSUS_BYTES or self.has_many_steps())
        is_due = is_large or (matters and self.for_collections.allows())
        return is_due and isenabled()  # a suite that turned the collector off may rely on that

    def collect(self, name: str, level_before: int, heap_before: Heap) -> str:
        small_bytes = self.heap.in_small_objects - heap_before.in_small_objects
        samples = self.finds_holders and small_bytes >= STEP_WORTH_COLLECTING_BYTES
        with self.for_collections:
            young = attempt(lambda: census().young_objects()) if samples else None
            mark("collecting")
            is_collected = bool(attempt(collect_without_finalisers))
            mark("collected" if is_collected else "reading")
            if young:
                self.now()
                small_bytes = self.heap.in_small_objects - heap_before.in_small_objects
                attempt(lambda: self.own_witnesses().take_small(name, max(small_bytes, 0), young))
                young = None
            options = self.now(is_collected)
        if self.level - level_before >= STEP_WORTH_COLLECTING_BYTES:
            self.real_steps[relatives(name)] = self.real_steps.get(relatives(name), 0) + 1
        self.collected_level = self.level
        return options

    def own_witnesses(self) -> Any:
        self.witnesses = self.witnesses or census().Witnesses()
        return self.witnesses

    def take_census(self, is_last: bool = False) -> None:
        if self.finds_holders and (is_last or self.for_censuses.allows()):
            with self.for_censuses:
                attempt(lambda: self.own_witnesses().take_large(self.unwitnessed.by_test))
            self.unwitnessed = Steps()
            self.faults = 0  # so that the next test does not begin with our own growth unread

    def is_at_stake(self) -> bool:
        """Whether there may be a finding. If not, no time is spent on garbage or on holders."""
        growth = self.level - self.first_level
        usual_bytes = self.tests * USUAL_BYTES_PER_TEST
        return (
            min(self.steps.most_in_a_module, growth) >= STEPS_AT_STAKE_BYTES
            or growth - usual_bytes >= GROWTH_AT_STAKE_BYTES
            or private_bytes() - self.first_pages - usual_bytes >= PAGES_AT_STAKE_BYTES
        )

    def after_all(self) -> str:
        options = self.now()
        return self.collect("", self.level, self.heap) if self.is_at_stake() else options

    def last_witnesses(self) -> Any:
        self.take_census(is_last=True)
        return self.witnesses.found
