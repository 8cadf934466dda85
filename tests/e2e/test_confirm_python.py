"""`--confirm` under pytest and unittest: a leak grows with each repeat, and a singleton does not."""
import pytest

from harness import PYTEST

SUITE = """
    import functools, os, socket, threading, time, unittest
    KEPT, RUNS = [], []
    table = functools.lru_cache(None)(lambda: (b"t" * (6 << 20), open(__file__)))

    def once(name):
        RUNS.append(name)
        return RUNS.count(name) == 1

    class Cases(unittest.TestCase):
        def test_singleton(self): table()
        def test_keeps(self): KEPT.append(bytearray(b"k") * (1 << 20))
        def test_connects(self): table(), KEPT.append(socket.socket())
        def test_starts(self): threading.Thread(target=threading.Event().wait, daemon=True).start()
        def test_passes_only_once(self):
            KEPT.append(open("/dev/zero"))
            self.assertTrue(once("passes"))
"""


def outcomes(run):
    return {
        (name.split("test_")[-1], each["kind"], each["severity"], each["confirmed"])
        for each in run.report["findings"]
        for name in each["tests"]
    }


@pytest.mark.matrix
@pytest.mark.parametrize(
    "runner", [["-m", "unittest"], PYTEST[1:], [*PYTEST[1:], "-n", "1"]], ids=["unittest", "pytest", "xdist"]
)
def test_only_what_grows_is_a_leak(project, runner):
    project.write("test_suite.py", SUITE.replace("test_singleton", "test_a_singleton"))
    run = project.watch("/usr/bin/python3", *runner, flags=["--confirm"])
    assert (run.status, len(run.tests)) == (0, 5)
    assert outcomes(run) == {
        ("a_singleton", "memory", "note", False),
        ("a_singleton", "handles", "note", False),
        ("keeps", "memory", "leak", True),
        ("connects", "handles", "leak", True),
        ("starts", "threads", "leak", True),
        ("passes_only_once", "handles", "note", None),
    }
    assert any("failed when it was repeated" in each["evidence"] for each in run.report["findings"])


def test_what_pytest_keeps_on_self_grows_and_a_few_singletons_do_not(project):
    run = project.watch_pytest(
        """
        import functools, pytest
        control = functools.lru_cache(None)(lambda name: open("/dev/null"))

        class TestPlain:
            def test_keeps(self, tmp_path): self.blob = bytearray(b"b") * (1 << 20)

        @pytest.mark.parametrize("name", "abc")
        def test_opens(name): control(name)
    """,
        flags=["--confirm"],
    )
    assert run.blamed() == {"test_keeps"} and run.findings("handles", "note")[0]["confirmed"] is False


@pytest.mark.parametrize(
    "again, reason", [("time.sleep(60)", "ran out of time"), ("os._exit(3)", "did not finish")]
)
def test_a_repeat_that_hangs_or_dies_changes_no_status(project, again, reason):
    run = project.watch_pytest(
        f"""
        import os, socket, time
        KEPT = []
        def test_connects():
            if KEPT: {again}
            KEPT.append(socket.socket())
    """,
        flags=["--confirm-for", "2s"],
    )
    (finding,) = run.report["findings"]
    assert (run.status, run.verdict) == (0, "clean") and reason in finding["evidence"]


def test_without_an_adapter_it_says_that_nothing_was_repeated(project):
    source = "import socket\nKEPT = []\ndef test_connects(): KEPT.append(socket.socket())"
    (finding,) = project.watch_pytest(source, flags=["--confirm", "--no-inject"]).report["findings"]
    assert "no adapter repeated" in finding["evidence"]


def test_a_large_cache_that_each_new_test_adds_to_is_not_cleared(project):
    run = project.watch_pytest("""
        import pytest
        CACHE = {}

        @pytest.mark.parametrize("key", range(4))
        def test_adds(key):
            CACHE[key] = b"c" * (32 << 20)
        """, flags=["--confirm"])
    (finding,) = run.findings("memory", None)
    assert (finding["severity"], finding["confirmed"]) == ("suspect", False)
