"""Planted faults in real pytest suites, each beside a tidy twin."""
import pytest

from generated_suites import Suite
from harness import MIB, PYTEST

BOTH_WAYS = pytest.mark.parametrize("flags", [[], ["--no-inject"]], ids=["adapter", "nothing-injected"])

CONNECTIONS = """
    import atexit, sqlite3, pytest

    def connect(folder):
        database = sqlite3.connect(folder / "app.db")
        database.execute("pragma synchronous=off")
        database.execute("pragma journal_mode=wal")
        database.execute("create table t(x)")
        atexit.register(lambda: database.close())
        return database

    @pytest.mark.parametrize("n", range(6))
    def test_forgets(tmp_path, n):
        connect(tmp_path)

    @pytest.mark.parametrize("n", range(6))
    def test_closes(tmp_path, n):
        connect(tmp_path).close()
"""


@pytest.mark.matrix
@BOTH_WAYS
@pytest.mark.parametrize("workers", ["0", "2"])
def test_unclosed_databases_are_one_finding(project, flags, workers):
    run = project.watch_pytest(CONNECTIONS, "-n", workers, flags=flags)
    (finding,) = run.findings()
    assert run.blamed() == {f"test_forgets[{n}]" for n in range(6)}
    assert finding["count"] == 18 and finding["what"].endswith("/*/app.db, app.db-shm, app.db-wal")
    assert len(run.tests) == 12 and all(test["finished"] for test in run.tests)


def test_kept_memory_is_told_from_a_spike_a_fixture_and_garbage(project):
    run = project.watch_pytest(
        """
        import gc, pytest
        gc.set_threshold(10**9)
        CACHE = []

        @pytest.fixture(scope="module")
        def model():
            weights = bytearray(b"w") * (200 << 20)
            yield weights
            weights.clear()

        def test_loads(model): pass
        def test_keeps(): CACHE.append(b"k" * (120 << 20))
        def test_warms_up(): CACHE.append(b"w" * (3 << 20))
        def test_spikes(): b"s" * (250 << 20)
        def test_makes_garbage():
            for _ in range(130):
                cycle = [b"g" * (1 << 20)]
                cycle.append(cycle)
        def test_last(): pass
    """
    )
    (finding,) = run.findings()
    assert run.blamed("memory") == {"test_keeps"} and finding["bytes"] == pytest.approx(
        120 * MIB, abs=3 * MIB
    )
    spike = run.test("test_spikes")
    assert spike["peak_bytes"] == pytest.approx(250 * MIB, abs=3 * MIB)
    assert max(point["bytes"] for point in spike["timeline"]) > spike["start_bytes"] + 240 * MIB
    assert max(point["bytes"] for point in run.report["timeline"]) == run.report["run"]["peak_bytes"]


def test_without_an_adapter_kept_memory_is_only_suspect(project):
    run = project.watch_pytest(
        "KEPT = []\ndef test_keeps(): KEPT.append(b'k' * (120 << 20))", flags=["--no-inject"]
    )
    assert run.verdict == "suspect" and run.blamed("memory", "suspect") == {"test_keeps"}


def test_growth_in_every_test_is_one_slope(project):
    run = project.watch_pytest(
        """
        import pytest
        LOG = []
        @pytest.mark.parametrize("n", range(400))
        def test_logs(n): LOG.append(b"x" * (300 << 10))
    """
    )
    assert [(finding["kind"], finding["tests"]) for finding in run.findings()] == [("slope", [])]


def test_growth_on_a_left_thread_is_its_starters_and_on_a_pool_its_users(project):
    run = project.watch_pytest(
        """
        import threading, time, pytest
        from concurrent.futures import ThreadPoolExecutor
        POOL, KEPT, DONE = ThreadPoolExecutor(1), [], threading.Event()

        def poll(go):
            while not go:
                time.sleep(0.02)
            for _ in range(60):
                KEPT.append(b"p" * (2 << 20))
                time.sleep(0.002)
            DONE.set()

        GO = []
        def test_starts_poller(): threading.Thread(target=poll, args=[GO], daemon=True).start()
        def test_starts_pool(): POOL.submit(int).result()
        def test_only_waits(): GO.append(1), DONE.wait()
        def test_submits(): KEPT.append(POOL.submit(lambda: b"x" * (110 << 20)).result())
    """
    )
    assert run.blamed("memory") == {"test_starts_poller", "test_submits"}


def test_children_and_threads_are_named_and_not_waited_for(project):
    run = project.watch_pytest(
        """
        import subprocess, threading, pytest
        @pytest.mark.parametrize("n", range(3))
        class TestEach:
            def test_daemon(self, n): subprocess.run("setsid sleep 20 >&- 2>&- &", shell=True)
            def test_thread(self, n): threading.Thread(target=threading.Event().wait, daemon=True).start()
            def test_tidy(self, n):
                subprocess.run(["true"])
                thread = threading.Thread()
                thread.start(), thread.join()
    """
    )
    assert run.blamed("processes") == {f"test_daemon[{n}]" for n in range(3)}
    assert run.blamed("threads") == {f"test_thread[{n}]" for n in range(3)}
    assert len(run.findings()) == 2
    assert sum(process["ending"]["kind"] == "running" for process in run.report["processes"]) == 3


def test_a_log_file_opened_once_by_each_worker_is_no_leak(project):
    run = project.watch_pytest(
        """
        import functools, pytest
        log = functools.cache(lambda: open("run.log", "a"))
        @pytest.mark.parametrize("n", range(3))
        def test_logs(n): log()
    """,
        "-n",
        "3",
        "--dist",
        "each",
    )
    assert run.verdict == "clean" and run.findings("handles", "note")[0]["count"] == 3


def test_a_forced_collection_reports_what_it_closes_and_fails_nothing(project):
    run = project.watch_pytest(
        """
        import gc
        gc.set_threshold(10**9)
        def test_forgets_files():
            cycle = [b"x" * (40 << 20), *(open(__file__) for _ in range(25))]
            cycle.append(cycle)
        def test_next(): pass
    """,
        "-W",
        "error",
    )
    (note,) = run.findings("handles", "note")
    assert (run.status, run.verdict, note["count"]) == (0, "clean", 25) and "collector" in note["advice"]


def test_teardown_after_an_early_stop_is_no_leak(project):
    source = """
        import socket, pytest
        @pytest.fixture(scope="session")
        def pool():
            sockets = []
            yield sockets
            for each in sockets: each.close()
        @pytest.mark.parametrize("n", range(9))
        def test_borrows(pool, n):
            pool.append(socket.socket())
            assert n < 4
    """
    assert project.watch_pytest(source, "-x").verdict == "clean"
    assert project.watch_pytest(source, "-x", flags=["--no-inject"]).verdict == "suspect"


AWKWARD = """
    import os, subprocess, sys, pytest
    from unittest import mock
    pytest_plugins = ["pytester"]

    @pytest.fixture(scope="module")
    def module_environment():
        with mock.patch.dict(os.environ, A="1"):
            yield

    @pytest.fixture
    def bad_teardown():
        yield
        raise RuntimeError

    def test_first(module_environment): pass
    def test_clears():
        with mock.patch.dict(os.environ, clear=True): pass
    def test_patches_the_adapters_tools(monkeypatch):
        for name in ["access", "open", "read"]: monkeypatch.delattr(os, name)
        monkeypatch.undo()
    def test_child_restores_its_environment():
        subprocess.run([sys.executable, "-c", "import os; os.environ.update(dict(os.environ))"], check=True)
    def test_runs_pytest(pytester):
        pytester.makepyfile(test_inner="def test_inside(): pass")
        pytester.runpytest_inprocess().assert_outcomes(passed=1)
    @pytest.mark.skip
    def test_skipped(): pass
    @pytest.mark.parametrize("text", ["a (call)", "é%41", "x" * 2000], ids=str)
    def test_named(text): pass
    def test_last(bad_teardown): pass
"""


@BOTH_WAYS
def test_an_awkward_suite_is_followed_and_unchanged(project, flags):
    run = project.watch_pytest(AWKWARD, "-v", "--tb=no", flags=flags)
    unwatched = project.call(*PYTEST, "-v", "--tb=no")
    assert (run.status, run.stdout.rsplit(" in ", 1)[0].rstrip("= ")) == (
        unwatched.returncode,
        unwatched.stdout.rsplit(" in ", 1)[0].rstrip("= "),
    )
    assert run.verdict == "clean" and len(run.tests) == 11 and all(test["finished"] for test in run.tests)
    assert run.tests[run.test("test_inside")["parent"]] == run.test("test_runs_pytest")
    assert run.test("test_named[a (call)]") and run.test("%41]")


def test_an_allowance_excuses_a_leak_and_an_unused_one_is_reported(project):
    project.write(
        ".leakwatch.yaml",
        """
        allow:
          - {what: app.db, reason: pooled on purpose}
          - {kind: threads, reason: long since fixed}
    """,
    )
    run = project.watch_pytest(CONNECTIONS, flags=["--fail-on", "note"])
    assert (run.status, run.verdict, run.report["unused_allowances"]) == (0, "clean", ["long since fixed"])
    assert {finding["allowed_because"] for finding in run.report["findings"]} == {"pooled on purpose"}


def test_a_real_healthy_suite_is_clean(project):
    run = project.watch(*PYTEST, "--pyargs", "toolz", flags=["--fail-on", "suspect"])
    assert (run.status, run.verdict) == (0, "clean") and f"{len(run.tests)} passed" in run.stdout


@pytest.mark.matrix
@pytest.mark.parametrize("seed", [0, 146, 148])  # in the last two, a leak refills what another test freed
def test_a_generated_suite_is_judged_as_its_truth_says(project, seed):
    suite = Suite(seed)
    suite.write(project.path)
    assert suite.judge(project.watch(*PYTEST, "--assert=plain").report) == ([], [])
