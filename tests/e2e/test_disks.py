"""Temporary files that tests leave, and disks that they fill."""
import json
import os
import signal
import subprocess

import pytest

from harness import LEAKWATCH, MIB, PYTEST, wait_until


@pytest.fixture
def temp(project):
    folder = project.base / "temp"
    folder.mkdir()
    project.env["TMPDIR"] = str(folder)
    return folder


def own_mount(project, options):
    """The start of a command that runs where `disk` is a small tmpfs, which lasts as long as the test."""
    (project.path / "disk").mkdir()
    script = f"mount -t tmpfs -o {options} disk disk && echo && exec sleep 300"
    keeper = project.start("unshare", "--mount", "sh", "-c", script, stdout=subprocess.PIPE)
    assert keeper.stdout.readline()
    keeper.stdout.close()
    return ["nsenter", f"--target={keeper.pid}", "--mount", "--wd"]


def short(names):
    return sorted(name.split("::")[-1] for name in names)


def states(project, *flags):
    listed = json.loads(project.leakwatch("leftovers", "--json", *flags).stdout)
    return {os.path.basename(left["what"]): left["state"] for left in listed}


def test_temporary_files_are_found_by_pattern(project, temp):
    run = project.watch_pytest(
        """
        import os, pathlib, shutil, tempfile, pytest
        def workspace(prefix):
            folder = pathlib.Path(tempfile.mkdtemp(prefix=prefix))
            (folder / "state").write_bytes(bytes(100_000))
            return folder
        @pytest.mark.parametrize("n", range(25))
        class TestEach:
            def test_leaves(self, n): workspace("shop-store-")
            def test_removes(self, n): shutil.rmtree(workspace("shop-load-"))
        def test_renames():
            with tempfile.NamedTemporaryFile(delete=False) as file: pass
            os.rename(file.name, os.path.join(tempfile.gettempdir(), "export.csv"))
        """
    )
    many, one = run.findings("files", None)
    assert (many["severity"], many["subject"], many["count"]) == ("suspect", "folder /tmp/*/shop-store-*", 50)
    assert short(many["tests"]) == sorted(f"test_leaves[{n}]" for n in range(25))
    assert 2.5e6 <= many["bytes"] < 3e6
    assert (one["severity"], one["what"]) == ("note", f"file {temp}/export.csv")
    assert short(one["tests"]) == ["test_renames"]
    assert "25 like /tmp/*/shop-store-*" in project.leakwatch("leftovers").stdout


@pytest.mark.parametrize("has_basetemp", [False, True])
def test_what_is_kept_on_purpose_is_no_leftover(project, temp, has_basetemp):
    (temp / "results").mkdir()
    run = project.watch_pytest(
        """
        import pathlib, tempfile, pytest
        TEMP = pathlib.Path(tempfile.gettempdir())
        def write(folder, name):
            folder.mkdir(exist_ok=True)
            (folder / name).write_text("x")
        @pytest.fixture(scope="session")
        def shared():
            with tempfile.TemporaryDirectory() as folder: yield pathlib.Path(folder)
        @pytest.mark.parametrize("n", range(25))
        def test_writes(tmp_path, shared, n):
            write(tmp_path, "tmpa81fc3e2")
            write(shared, f"part{n}")
            write(pathlib.Path("build"), f"a81fc3e{n}.o")
            write(TEMP / "shop-cache", f"a81fc3e{n}")
            write(TEMP / "results", f"case{n}.xml")
        """,
        *([f"--basetemp={temp}/base"] if has_basetemp else []),
    )
    assert (run.status, run.findings("files", None), run.report["files"]) == (0, [], [])


def test_only_what_the_run_made_and_nobody_has_used_is_removed(project, temp):
    (temp / "older").write_text("")
    (project.base / "precious").write_text("mine")
    (project.base / "target").mkdir()
    (project.base / "target/file").write_text("mine")
    project.write(".leakwatch.yaml", "allow: [{kind: files, what: allowed, reason: It is wanted}]")
    project.watch_pytest(
        f"""
        import os, pathlib, pytest
        TEMP = pathlib.Path({str(temp)!r})
        @pytest.mark.parametrize("name", "idle read added entered replaced adopts links allowed".split())
        def test_leaves(name):
            (TEMP / name).mkdir()
            (TEMP / name / "file").write_text("x")
            if name == "adopts": os.rename({str(project.base / "precious")!r}, TEMP / name / "precious")
            if name == "links": os.symlink({str(project.base / "target")!r}, TEMP / name / "link")
        def test_reopens(): (TEMP / "older").write_text("x")
        """
    )
    os.utime(temp / "read/file")  # as a read does, on a mount that keeps access times
    (temp / "added/more").write_text("x")
    (temp / "replaced").rename(project.base / "moved")
    (temp / "replaced").symlink_to(project.base / "target")
    project.start("sleep", "60", cwd=temp / "entered")
    kept = {"adopts": "shared", "allowed": "allowed"}
    kept |= dict.fromkeys(["read", "added", "entered", "replaced"], "used")

    assert states(project) == kept | {"idle": "left", "links": "left"}
    assert states(project, "--remove") == kept | {"idle": "removed", "links": "removed"}
    assert {path.name for path in temp.iterdir()} == {*kept, "older"}
    assert (project.base / "target/file").exists() and (temp / "adopts/precious").exists()


FILLS = """
    import os, pathlib, pytest
    DISK = pathlib.Path("disk")
    def test_provokes_it():
        with pytest.raises(OSError): {victim}
        for path in DISK.iterdir(): path.unlink()
    @pytest.mark.parametrize("n", range(3))
    def test_fills(n):
        {filler}
        if {is_tidy}: [path.unlink() for path in DISK.iterdir()]
    def test_needs_room():
        {needs}
        if {is_tidy}: [path.unlink() for path in DISK.iterdir()]
"""
BLOCKS = {
    "victim": '(DISK / "all").write_bytes(bytes(9 << 20))',
    "filler": '(DISK / f"model{n}.bin").write_bytes(bytes(2 << 20))',
    "needs": '(DISK / "corpus").write_bytes(bytes(3 << 20))',
}
INODES = {
    "victim": '[(DISK / f"all{i}").touch() for i in range(200)]',
    "filler": '[(DISK / f"lock{n}_{i}").touch() for i in range(30)]',
    "needs": '[(DISK / f"corpus{i}").mkdir() for i in range(20)]',
}


@pytest.mark.parametrize("ways, said", [(BLOCKS, "(8.0 MiB) was full"), (INODES, "all of its 100 inodes")])
def test_no_space_is_linked_to_the_tests_that_took_it(project, ways, said):
    inside = own_mount(project, "size=8m,nr_inodes=100")
    project.write("test_suite.py", FILLS.format(is_tidy=False, **ways))
    run = project.watch(*inside, *PYTEST)
    filler, limit = run.report["findings"]
    assert (filler["kind"], filler["severity"]) == ("tmpfs", "leak")
    assert short(filler["tests"]) == [f"test_fills[{n}]" for n in range(3)]
    assert short(filler["victims"]) == short(limit["tests"]) == ["test_needs_room"]
    assert limit["what"].startswith("ENOSPC on corpus") and limit["what"].endswith(said)


def test_a_test_that_fills_a_disk_on_purpose_is_not_accused(project):
    inside = own_mount(project, "size=8m")
    project.write("test_suite.py", FILLS.format(is_tidy=True, **BLOCKS))
    project.write("test_other.py", "def test_fails():\n    with open('/dev/full', 'w') as f: f.write('x')")
    run = project.watch(*inside, *PYTEST)
    assert (run.status, run.report["findings"]) == (1, [])


MAPS = """
    import mmap, os
    def test_maps():
        with open("disk/ring", "w+b") as file:
            os.unlink(file.name)
            file.truncate(3 << 20)
            ring = mmap.mmap(file.fileno(), 0)
            file.truncate({length})
            ring.write(bytes(3 << 20))
"""


def test_a_bus_error_on_a_full_tmpfs_names_the_earlier_run_that_filled_it(project):
    inside = own_mount(project, "size=8m")

    def watch(source):
        project.write("test_suite.py", source)
        command = [LEAKWATCH, "run", "--json", "report.json", *PYTEST]
        done = project.call(*inside, "prlimit", "--core=0", *command)
        report = json.loads((project.path / "report.json").read_text())
        report["findings"] = [each for each in report["findings"] if each["severity"] != "note"]
        return done.returncode, report

    _, earlier = watch(
        """
        import pathlib
        def test_leaves():
            for n in range(300): pathlib.Path(f"disk/psm_{n}").write_bytes(bytes(20480))
        """
    )
    assert "300 like /tmp/*/psm_*" in project.call(*inside, LEAKWATCH, "leftovers").stdout

    status, report = watch(MAPS.format(length=3 * MIB))
    death, filler = report["findings"]
    assert status == 128 + signal.SIGBUS
    assert death["what"].endswith(f"the tmpfs at {project.path}/disk (8.0 MiB) was full")
    assert f"left by run {earlier['run']['id']} in test_suite.py::test_leaves" in filler["what"]
    assert (filler["count"], filler["tests"], short(filler["victims"])) == (300, [], ["test_maps"])

    # A write past the end of a file gets the same signal.
    status, report = watch(MAPS.format(length=0))
    (death,) = report["findings"]
    assert status == 128 + signal.SIGBUS and "full" not in death["what"]


def test_an_alert_comes_before_the_disk_is_full(project):
    inside = own_mount(project, "size=40m")
    project.write(
        "test_suite.py",
        """
        import os, time
        def test_exports():
            with open("disk/export.bin", "wb", buffering=0) as file:
                for _ in range(600):
                    if file.tell() < 38 << 20: file.write(bytes(1 << 20))
                    if os.path.exists("alerted"): break
                    time.sleep(0.05)
            os.unlink(file.name)
        """,
    )
    log = project.base / "stderr"
    with log.open("w") as stderr:
        job = project.start(LEAKWATCH, "run", *inside, *PYTEST, stderr=stderr, stdout=subprocess.DEVNULL)
    wait_until(lambda: "the tmpfs at" in log.read_text() or job.poll() is not None)
    (project.path / "alerted").touch()
    assert job.wait(60) == 0
    assert "test_suite.py::test_exports has" in log.read_text()
