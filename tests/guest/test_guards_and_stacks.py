"""What depends on the kernel: signals sent by the probes, and the stacks that they copy."""

import json
import subprocess

from qemu import HERE, LEAKWATCH

MIB = 1 << 20


def watch(guest, flags="", word=""):
    """Returns the exit status of a run of runaway.c, and its report."""
    program = guest.out / "runaway"
    subprocess.run(["cc", "-O1", "-g", "-fno-builtin", HERE / "runaway.c", "-o", program], check=True)
    (guest.out / "report.json").unlink(missing_ok=True)
    job = guest.run(f"{LEAKWATCH} run --json report.json {flags} -- ./runaway {word}", check=False)
    assert (guest.out / "report.json").exists(), str(job)
    return job.returncode, json.loads((guest.out / "report.json").read_text())


def test_a_call_that_ignores_the_stop_is_killed(shared_guest):
    status, report = watch(shared_guest, "--max-memory 50M", "populate")
    assert status == 124
    assert report["findings"][0]["tests"] == ["runaway"]
    assert 50 * MIB < report["run"]["peak_bytes"] < 250 * MIB


def test_origins_are_copied_by_the_probes(shared_guest):
    _, report = watch(shared_guest)
    heaviest = {finding["kind"]: finding["stacks"][0] for finding in report["findings"]}
    assert "devour" in [frame["function"] for frame in heaviest["memory"]["frames"]]
    assert "hoard" in [frame["function"] for frame in heaviest["handles"]["frames"]]
