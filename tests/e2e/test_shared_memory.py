"""Memory that is in no process."""
import json
import shutil
import tempfile

import pytest

from core_checks import WORKLOADS
from harness import MIB


@pytest.fixture
def shm():
    folder = tempfile.mkdtemp(dir="/dev/shm")
    yield folder
    shutil.rmtree(folder)


def test_a_file_that_a_repeat_makes_is_nobodys(project):
    file = f"/dev/shm/{project.base.name}"
    script = f"[ -e /dev/null/leakwatch/1/begin,repeat/a ]; echo x >{file}; rm {file}"
    assert project.watch("bash", "-c", script).report["findings"] == []


def test_files_left_in_tmpfs_are_their_tests_and_are_listed(project, shm):
    run = project.watch_pytest(
        f"""
        import pathlib, pytest
        SHM = pathlib.Path({shm!r})
        def write(name): return (SHM / name).write_bytes(b"x" * (4 << 20)) and SHM / name
        @pytest.mark.parametrize("n", range(3))
        class TestEach:
            def test_leaves(self, n): write("draft").rename(SHM / f"frame{{n}}.raw")
            def test_removes(self, n): write("scratch").unlink()
            def test_leaves_little(self, n): (SHM / f"note{{n}}").write_text("x")
    """
    )
    (finding,) = run.findings()
    assert run.blamed("tmpfs") == {f"test_leaves[{n}]" for n in range(3)}
    assert (finding["bytes"], finding["what"]) == (12 * MIB, "tmpfs file /dev/shm/*/frame*.raw")

    shutil.move(f"{shm}/frame0.raw", project.path)
    listed = json.loads(project.leakwatch("leftovers", "--json").stdout)
    assert [(left["kind"], left["what"], left["bytes"]) for left in listed] == [
        ("tmpfs", f"{shm}/frame{n}.raw", 4 * MIB) for n in (1, 2)
    ]
    assert "test_leaves[2]" in project.leakwatch("leftovers").stdout


def test_a_system_v_segment_is_its_creators(project):
    suite = project.compile_c(
        """
        #include "marks.h"
        #include <sys/shm.h>
        static int segment(void) {
          int id = shmget(IPC_PRIVATE, 100 * MIB, 0600);
          shmdt(memset(shmat(id, NULL, 0), 1, 100 * MIB));
          return id;
        }
        int main(void) {
          TEST("removes") shmctl(segment(), IPC_RMID, NULL);
          TEST("leaves") segment();
        }""",
        f"-I{WORKLOADS}",
    )
    # The segment goes with the namespace.
    done = project.call("unshare", "--ipc", "leakwatch", "run", "--json", "report.json", suite)
    (finding,) = json.loads((project.path / "report.json").read_text())["findings"]
    assert (finding["kind"], finding["tests"], finding["bytes"]) == (
        "tmpfs",
        ["leaves"],
        100 * MIB,
    ), done.stderr
