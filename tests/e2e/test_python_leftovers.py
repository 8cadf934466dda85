"""What only Python knows of a leftover: its tasks, its threads' names, its finalisers, and who holds it."""
import re

import pytest

from harness import CACHE, PYTEST

PYTHONS = {"debian": "/usr/bin/python3", **{v: CACHE / f"python-{v}/bin/python" for v in ("3.9", "3.15")}}


def innermost(finding):
    frame = finding["stacks"][0]["frames"][0]
    return frame["function"].split(".")[-1], frame["line"]


def test_tasks_on_a_shared_loop_are_left_unless_their_owner_ends_them(project):
    run = project.watch_pytest(
        """
        import asyncio, pytest

        async def poll():
            while True:
                await asyncio.gather(asyncio.sleep(600))

        async def start():
            return asyncio.create_task(poll())

        @pytest.fixture(scope="session")
        def runner():
            with asyncio.Runner() as runner:  # it cancels what is left
                runner.run(start())
                yield runner

        @pytest.fixture(scope="module")
        def client(runner):
            tasks = []
            yield tasks
            for task in tasks: task.cancel()

        THREE = pytest.mark.parametrize("n", range(3))
        @THREE
        def test_forgets(runner, n): runner.run(start())
        @THREE
        def test_hands_over(runner, client, n): client.append(runner.run(start()))
        @THREE
        def test_has_its_own_loop(n): asyncio.run(start())
        @THREE
        def test_waits(runner, n): runner.run(asyncio.sleep(0.01))
    """
    )
    (finding,) = run.report["findings"]
    assert run.blamed("tasks") == {f"test_forgets[{n}]" for n in range(3)}
    assert (finding["what"], finding["count"], innermost(finding)) == ("task poll", 3, ("start", 8))


SUITE = """
    import asyncio, socket, subprocess, threading, time, unittest
    POOL = {}

    class Reader(threading.Thread):
        def run(self): threading.Event().wait()

    def header():
        return open(__file__).read(6)

    def tick():
        for _ in range(10): time.sleep(0.03)

    class Cases(unittest.TestCase):
        def test_a_ticks(self): threading.Thread(target=tick).start()
        def test_b_drops_a_file(self):
            with open(__file__):
                header()
        def test_c_drops_a_socket(self): socket.create_server(("127.0.0.1", 0))
        def test_d_expects_the_warning(self):
            with self.assertWarns(ResourceWarning): open("/dev/zero")
        def test_e_starts_a_reader(self): Reader(daemon=True).start()
        def test_f_pools(self): POOL["password"] = socket.socket(type=socket.SOCK_DGRAM)
        def test_g_closes_its_loop_on_a_task(self):
            loop = asyncio.new_event_loop()
            loop.create_task(asyncio.sleep(60))
            loop.run_until_complete(asyncio.sleep(0))
            loop.close()
        def test_h_outlasts_the_ticks(self):
            while any("Reader" not in repr(each) for each in threading.enumerate()[1:]): time.sleep(0.05)
            time.sleep(0.05)
"""


@pytest.mark.parametrize("version", [
    version if version == "debian" else pytest.param(version, marks=pytest.mark.conda) for version in PYTHONS
])
def test_each_kind_has_its_test_and_its_line(project, version):
    project.write("test_suite.py", SUITE)
    run = project.watch(PYTHONS[version], "-m", "unittest")
    found = {tuple(name.split("_")[2] for name in each["tests"]): each for each in run.report["findings"]}
    assert sorted(found) == [("a",), ("b",), ("c",), ("e",), ("f",), ("g",)]
    assert found["a",]["fate"] == "ended_late"
    assert found["b",]["what"].endswith("test_suite.py")
    assert version == "3.9" or innermost(found["b",]) == ("header", 8)  # the probes do not know its frames
    assert (found["b",]["fate"], found["b",]["count"], found["c",]["fate"]) == ("dropped", 1, "dropped")
    assert found["c",]["what"].startswith("tcp listener")
    assert (found["e",]["what"], innermost(found["e",])) == ("thread Reader", ("test_e_starts_a_reader", 21))
    assert found["f",]["held_by"] == ["test_suite.POOL[*]"]
    assert (found["g",]["kind"], innermost(found["g",])[1]) == ("tasks", 25)


def test_a_file_that_a_later_test_collects_is_its_openers(project):
    run = project.watch_pytest(
        """
        import gc, tempfile
        def test_drops_in_a_cycle():
            gc.disable()
            cycle = [open(__file__)]
            cycle.append(cycle)
        def test_collects(): gc.collect()
        def test_drops_a_folder(): tempfile.TemporaryDirectory(prefix="secret")
    """
    )
    assert {(each["tests"][0].split("::")[1], each["fate"]) for each in run.report["findings"]} == {
        ("test_drops_in_a_cycle", "dropped"),
        ("test_drops_a_folder", "dropped"),
    }
    assert "secret" not in str(run.report["findings"])


def test_pytest_is_followed_when_it_loads_no_plugins_by_itself(project):
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    source = "KEPT = []\ndef test_keeps(): KEPT.append(b'k' * (120 << 20))"
    assert project.watch_pytest(source).blamed("memory") == {"test_keeps"}
    assert project.watch_pytest(source, "-p", "no:leakwatch").verdict == "suspect"


# Its finalisers show in its output and in its status, and its growth makes the adapter collect.
FINALISERS = """
    import asyncio, atexit, gc, pickle, socket, sys, threading, unittest, warnings, weakref
    KEPT, (client, server) = [], socket.socketpair()
    server.setblocking(False)

    class Noisy:
        def __del__(self): print("finalised")

    class Cases(unittest.TestCase):
        def test_a_leaves_garbage(self):
            cycle = [globals().pop("client"), Noisy(), open(__file__), set()]
            weakref.finalize(cycle[-1], print, "called back")
            cycle.append(cycle)
            gc.collect()
        def test_b_grows(self): KEPT.append(b"k" * (40 << 20))
        def test_c_is_still_connected(self):
            self.assertRaises(BlockingIOError, server.recv, 1)
            pickle.loads(pickle.dumps(warnings.filters))
        def test_d_warns(self): open(__file__)
        test_d_warns_in_the_same_words = test_d_warns
        def test_e_fails_on_a_thread(self):
            thread = threading.Thread(target=lambda: 1 / 0)
            thread.start(), thread.join()
        def test_f_debugs(self):
            async def main(): print(asyncio.ensure_future(asyncio.sleep(0)))
            asyncio.run(main(), debug=True)
        def test_g_fails(self): self.fail()

    def hung_up():
        try: return server.recv(1) == b""
        except BlockingIOError: return False
    atexit.register(lambda: print("hung up before exit:", hung_up()))
"""


def steady(text):
    """Without times and addresses, nor which of a file's layers a collection happened to meet first."""
    return re.sub(r"in \d+\.\d+s.*|0x[0-9a-f]+|<_io\..*", "", text.split("leakwatch: ")[0])


@pytest.mark.matrix
@pytest.mark.parametrize("runner", [["-m", "unittest"], [*PYTEST[1:], "-s"]], ids=["unittest", "pytest"])
def test_finalisers_run_when_they_would_have(project, runner):
    project.write("test_suite.py", FINALISERS)
    command = ["/usr/bin/python3", "-W", "default::ResourceWarning", *runner]
    unwatched, run = project.call(*command), project.watch(*command, flags=["--confirm"])
    assert "hung up before exit: False" in unwatched.stdout and "finalised" in unwatched.stdout
    assert (run.status, steady(run.stdout)) == (unwatched.returncode, steady(unwatched.stdout))
    assert sorted(steady(run.stderr).splitlines()) == sorted(steady(unwatched.stderr).splitlines())
    assert any(name.endswith("same_words") for name in run.blamed("handles", "note"))
    assert any(each["fate"] == "collected" for each in run.findings("handles", "note"))


def test_a_real_suite_prints_the_same_watched(project):
    command = [*PYTEST, "-v", "-W", "default", "--pyargs", "toolz"]
    unwatched, run = project.call(*command), project.watch(*command, flags=["--confirm"])
    assert (run.status, steady(run.stdout).rstrip("= \n")) == (0, steady(unwatched.stdout).rstrip("= \n"))
    assert (unwatched.returncode, steady(run.stderr)) == (0, unwatched.stderr) and len(run.tests) > 100


def test_a_pool_that_later_tests_use_is_no_leak_and_one_for_each_test_is(project):
    run = project.watch_pytest(
        """
        import threading, time, pytest
        from concurrent.futures import ThreadPoolExecutor
        SHARED, OWN = ThreadPoolExecutor(8, "shared"), []

        @pytest.mark.parametrize("n", [1, 2, 3])
        def test_grows_the_pool(n):
            all_there = threading.Barrier(n)
            list(SHARED.map(lambda each: all_there.wait(), range(n)))
            time.sleep(0.1)

        @pytest.mark.parametrize("n", range(3))
        def test_makes_its_own(n):
            OWN.append(ThreadPoolExecutor(1))
            OWN[-1].submit(int).result()

        def test_uses_the_pool():
            time.sleep(0.1)
            SHARED.submit(int).result()
    """
    )
    assert run.blamed("threads") == {f"test_makes_its_own[{n}]" for n in range(3)}
    assert "idle workers" in run.findings("threads", "note")[0]["evidence"]
