"""Makes pytest suites from a seed, mixing leaks with everything that looks like one, and knows the truth."""
import random
import textwrap
from collections import defaultdict

SHARED = """
import socket, threading, time
from concurrent.futures import ThreadPoolExecutor
KEPT, LENT, POOL = [], {}, ThreadPoolExecutor(1)

def block(mib, pieces):
    return [b"x" * ((mib << 20) // pieces) for _ in range(pieces)]

def start(work):
    threading.Thread(target=lambda: (work(), threading.Event().wait()), daemon=True).start()

def grow_when_told(key, mib):
    while key not in LENT:
        time.sleep(0.02)
    for _ in range(mib // 2):
        KEPT.append(b"p" * (2 << 20))
        time.sleep(0.001)
    LENT[key].set()

def churn():
    for _ in range(40):
        block(4, 1)
        time.sleep(0.005)
"""


class Suite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.planted = []  # a kind, and the functions that are guilty of it
        self.guilty = defaultdict(set)  # by kind; it includes what is true but too small to be a leak
        self._chains = []  # the functions of each ingredient, in the order that they must run
        self._fixtures = []
        leaks = [
            self.one_test_keeps,
            self.related_tests_keep,
            self.left_thread_grows,
            self.pool_keeps,
            self.tests_leave_sockets,
            self.tests_leave_threads,
        ]
        decoys = [
            self.fixture,
            self.spike,
            self.late_release,
            self.garbage,
            self.warm_up,
            self.churning_thread,
            self.late_close,
            self.release_and_keep,
        ]
        for ingredient in self.random.sample(leaks, self.random.randint(0, 3)) + self.random.sample(
            decoys, 4
        ):
            ingredient()

    def write(self, folder):
        """Interleaves the ingredients at random, and cuts the result into files."""
        chains, order = [list(chain) for chain in self._chains], []
        while chains := [chain for chain in chains if chain]:
            order.append(self.random.choice(chains).pop(0))
        cuts = [0, *sorted(self.random.sample(range(1, len(order)), 2)), len(order)]
        (folder / "shared.py").write_text(SHARED)
        (folder / "conftest.py").write_text("import pytest\nfrom shared import *\n" + "".join(self._fixtures))
        for number, (start, end) in enumerate(zip(cuts, cuts[1:])):
            (folder / f"test_{number}.py").write_text(
                "import pytest\nfrom shared import *\n" + "".join(order[start:end])
            )

    def judge(self, report):
        """Returns the planted leaks that were missed, and the innocent tests that got a `leak`."""
        blamed = defaultdict(set)
        for finding in report["findings"]:
            if finding["severity"] == "leak":
                blamed[finding["kind"]].update(finding["tests"] or ["the whole suite"])
        function = {test["name"]: test["name"].split("::test_")[1].split("[")[0] for test in report["tests"]}
        missed = [
            (kind, name)
            for kind, name in self.planted
            if any(function[test] == name and test not in blamed[kind] for test in function)
        ]
        accused = [
            (kind, test)
            for kind in blamed
            for test in blamed[kind]
            if function.get(test) not in self.guilty[kind]
        ]
        return missed, accused

    def _test(self, name, body, times=1, fixture=""):
        return (
            f'@pytest.mark.parametrize("n", range({times}))\ndef test_{name}(n, {fixture}):\n'
            + textwrap.indent(body, "    ")
            + "\n"
        )

    def _block(self, least_mib, most_mib):
        return f"block({self.random.randint(least_mib, most_mib)}, {self.random.choice([1, 8, 200])})"

    def _plant(self, kind, name, *chain):
        self.planted.append((kind, name))
        self.guilty[kind].add(name)
        self._chains.append(chain)

    def one_test_keeps(self):
        self._plant("memory", "keeps", self._test("keeps", f"KEPT.append({self._block(110, 160)})"))

    def related_tests_keep(self):
        times = self.random.randint(4, 20)
        each = self._block(120 // times + 1, 160 // times + 1)
        self._plant("memory", "creeps", self._test("creeps", f"KEPT.append({each})", times))

    def left_thread_grows(self):
        self.guilty["threads"].add("starts_poller")
        self._plant(
            "memory",
            "starts_poller",
            self._test(
                "starts_poller", f"start(lambda: grow_when_told('go', {self.random.randint(110, 150)}))"
            ),
            self._test("only_waits", "LENT['go'] = threading.Event()\nLENT['go'].wait()"),
        )

    def pool_keeps(self):
        self.guilty["threads"].add("warms_pool")
        self._plant(
            "memory",
            "submits",
            self._test("warms_pool", "POOL.submit(int).result()"),
            self._test("submits", f"KEPT.append(POOL.submit(lambda: {self._block(40, 50)}).result())", 3),
        )

    def tests_leave_sockets(self):
        body = "KEPT.append(socket.socket())"
        self._plant("handles", "dials", self._test("dials", body, self.random.randint(3, 8)))

    def tests_leave_threads(self):
        self._plant("threads", "listens", self._test("listens", "start(int)", self.random.randint(3, 8)))

    def fixture(self):
        scope = self.random.choice(["module", "session"])
        self._fixtures.append(
            f'@pytest.fixture(scope="{scope}")\ndef model():\n'
            f"    weights = {self._block(100, 200)}\n    yield weights\n    weights.clear()\n"
        )
        self._chains.append(
            [self._test(name, "assert model", fixture="model") for name in ("loads", "predicts")]
        )

    def spike(self):
        self._chains.append([self._test("spikes", self._block(100, 250))])

    def late_release(self):
        self._chains.append(
            [
                self._test("lends", f"LENT['a'] = {self._block(100, 160)}"),
                self._test("returns", "del LENT['a']"),
            ]
        )

    def release_and_keep(self):
        """The total never moves, and yet the second test has leaked."""
        size = self.random.randint(110, 140)
        self._plant(
            "memory",
            "swaps",
            self._test("borrows", f"LENT['b'] = block({size}, 1)"),
            self._test("swaps", f"del LENT['b']\nKEPT.append(block({size}, 1))"),
        )

    def garbage(self):
        self._chains.append(
            [self._test("makes_cycle", f"cycle = {self._block(100, 160)}\ncycle.append(cycle)")]
        )

    def warm_up(self):
        self._chains.append([self._test("warms_up", f"KEPT.append({self._block(1, 8)})")])

    def churning_thread(self):
        self.guilty["threads"].add("starts_churn")
        self._chains.append([self._test("starts_churn", "start(churn)")])

    def late_close(self):
        self._chains.append(
            [
                self._test("connects", "LENT.setdefault('c', []).append(socket.socket())", 5),
                self._test("disconnects", "for each in LENT['c']:\n    each.close()"),
            ]
        )
