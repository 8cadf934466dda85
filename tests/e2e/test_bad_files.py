"""Files that cannot be written, or are not what they should be."""
import resource
import sqlite3

import pytest

from harness import LEAKWATCH, MIB


@pytest.mark.parametrize("flag", ["--json", "--html"])
def test_a_report_that_cannot_be_written_fails_a_passing_run(project, flag):
    for script, status in [("rmdir out", 125), ("rmdir out; exit 3", 3)]:
        (project.path / "out").mkdir()
        run = project.leakwatch("run", flag, "out/report", "--", "sh", "-c", script)
        assert run.returncode == status and "cannot write out/report" in run.stderr


def test_a_recording_that_cannot_be_written_is_refused_at_once(project):
    run = project.leakwatch("run", "--record", "/dev/full", "--", "touch", "ran")
    assert run.returncode == 125 and "No space left" in run.stderr and not (project.path / "ran").exists()


@pytest.mark.matrix
@pytest.mark.parametrize("opening, row", [("{", '"a":1,'), ('{"items":[', '{"a":[1,2]},'), ('{"run":[', "1,"),
                                          ("", "a,b\n")])
def test_a_large_file_that_is_no_report_is_refused_in_little_memory(project, opening, row):
    project.write("large.json", opening + row * (24 * MIB // len(row)))
    run = project.leakwatch("run", "--baseline", "large.json", "--", "true",
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (128 * MIB,) * 2))
    assert run.returncode == 125 and "large.json is not a leakwatch report" in run.stderr


@pytest.mark.parametrize("state", ["missing", "empty", "used"])
def test_a_read_only_state_folder_costs_only_the_storing(project, state):
    if state == "used":
        project.watch("true")
    if state == "empty":
        (project.base / "state").mkdir()
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    run = project.call("unshare", "--mount", "sh", "-c", script, project.base, LEAKWATCH, "run", "--",
                       "sh", "-c", "leakwatch mark begin a; leakwatch mark end a; true")
    assert run.returncode == 0 and "clean, 1 test" in run.stderr, run.stderr
    assert "is the folder read-only?" in run.stderr and "was not stored" in run.stderr


@pytest.mark.parametrize("damage", ["header", "pages", "record"])
def test_a_damaged_store_says_what_to_do(project, damage):
    project.watch("true")
    store = project.base / "state/leakwatch.db"
    if damage == "record":
        database = sqlite3.connect(store, isolation_level=None)
        database.execute("UPDATE runs SET run = '{\"id'")
        database.close()
    else:
        kept = 0 if damage == "header" else 4096
        store.write_bytes(store.read_bytes()[:kept].ljust(store.stat().st_size, b"\xaa"))
    for command in ("runs", "report"):
        refused = project.leakwatch(command)
        assert refused.returncode == 125
        assert "the store is damaged" in refused.stderr and "rename leakwatch.db" in refused.stderr
