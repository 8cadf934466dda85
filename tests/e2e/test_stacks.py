"""The stacks of stopped threads, and of the code that took memory and handles."""
from pathlib import Path

import pytest

from harness import CACHE, MIB

PYTHONS = {f"3.{minor}": CACHE / f"python-3.{minor}/bin/python" for minor in range(10, 16)}
PYTHONS["debian"] = Path("/usr/bin/python3")

# It leaks in three tests, then stalls in a fourth.
PYTHON_SUITE = """
    import os, threading, time
    HELD = []
    def öffne_大():
        HELD.append(os.open("/dev/zero", os.O_RDONLY))
    def keep():
        scratch = b"s" * (40 << 20)
        del scratch
        HELD.append(b"k" * (40 << 20))
    def waits():
        yield time.sleep(60)
    def on_thread():
        time.sleep(60)
    time.sleep(1)
    for n in range(3):
        os.access(f"/dev/null/leakwatch/1/begin/leaks_{n}", 0)
        öffne_大()
        keep()
        os.access(f"/dev/null/leakwatch/1/end/leaks_{n}", 0)
    threading.Thread(target=on_thread).start()
    os.access("/dev/null/leakwatch/1/begin/stalls", 0)
    list(waits())
"""


def places(stack):
    return [(frame["function"], Path(frame["file"]).name, frame["line"]) for frame in stack["frames"]]


def stacks_of(run, kind, language):
    (finding,) = [finding for finding in run.findings(kind, severity=None) if finding["tests"]]
    return [stack for stack in finding["stacks"] if stack["language"] == language]


@pytest.mark.matrix
@pytest.mark.parametrize("version", [
    version if version == "debian" else pytest.param(version, marks=pytest.mark.conda) for version in PYTHONS
])
def test_python_frames_have_their_function_file_and_line(project, version):
    suite = project.write("suite.py", PYTHON_SUITE)
    run = project.watch(PYTHONS[version], suite, flags=["--stall", "1500ms"])
    main, other = stacks_of(run, "stall", "python")
    assert places(main) == [("waits", "suite.py", 10), ("<module>", "suite.py", 21)]
    assert places(other)[0] == ("on_thread", "suite.py", 12)
    assert other["tid"] not in (None, main["tid"])

    (opener,) = stacks_of(run, "handles", "python")
    assert places(opener) == [("öffne_大", "suite.py", 4), ("<module>", "suite.py", 16)]
    assert opener["count"] == 3
    keeper = stacks_of(run, "memory", "python")[0]
    assert places(keeper) == [("keep", "suite.py", 8), ("<module>", "suite.py", 17)]
    assert keeper["bytes"] > 100 * MIB
    assert "at öffne_大 (suite.py:4)" in run.stderr


@pytest.mark.conda
def test_an_unknown_python_gives_native_frames_and_says_so(project):
    python = CACHE / "python-3.9/bin/python"
    run = project.watch(python, project.write("suite.py", PYTHON_SUITE), flags=["--stall", "1500ms"])
    (note,) = stacks_of(run, "stall", "python")
    assert not note["frames"] and "before 3.10" in note["note"]
    assert "time_sleep" in [function for function, _, _ in places(stacks_of(run, "stall", "native")[0])]
    assert not stacks_of(run, "handles", "python")


C_SUITE = """
    #include <fcntl.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    void* volatile sink;
    __attribute__((noinline)) void churn(void) { free(sink = memset(malloc(99 << 20), 1, 99 << 20)); }
    static inline __attribute__((always_inline)) void fill(void) { sink = memset(malloc(65536), 1, 65536); }
    __attribute__((noinline)) void keep(void) { for (int i = 0; i < 1920; i++) fill(); }
    __attribute__((noinline)) void tidy(void) { for (int i = 0; i < 50; i++) close(open("/dev/zero", 0)); }
    __attribute__((noinline)) void hoard(void) { for (int i = 0; i < 25; i++) open("/dev/zero", 0); }
    int main(void) {
      access("/dev/null/leakwatch/1/begin/t", 0);
      churn(), keep(), tidy(), hoard();
      access("/dev/null/leakwatch/1/end/t", 0);
    }
"""


def test_native_origins_are_named_after_their_process_has_gone(project):
    run = project.watch(project.compile_c(C_SUITE, "-fno-builtin", "-fomit-frame-pointer"))
    kept = stacks_of(run, "memory", "native")
    assert sum(stack["bytes"] for stack in kept) == pytest.approx(120 * MIB, rel=0.05)
    for stack in kept:
        own = [place for place in places(stack) if place[1] == "suite.c"]
        assert own == [("fill", "suite.c", 7), ("keep", "suite.c", 8), ("main", "suite.c", 13)]
    (opener,) = stacks_of(run, "handles", "native")
    assert ("hoard", "suite.c", 10) in places(opener) and opener["count"] == 25


def test_a_binary_that_only_a_container_has_is_read(project):
    lingers = C_SUITE.replace('end/t", 0);',
                              'end/t", 0); access("/dev/null/leakwatch/1/begin/s", 0); sleep(60);')
    project.compile_c(lingers, "-fno-builtin")
    inside = "mkdir box && mount -t tmpfs none box && mv suite box && exec box/suite"
    run = project.watch("unshare", "--mount", "--pid", "--fork", "sh", "-c", inside, flags=["--stall", "2s"])
    assert ("main", "suite.c", 14) in places(stacks_of(run, "stall", "native")[0])
    assert ("keep", "suite.c", 8) in places(stacks_of(run, "memory", "native")[0])
