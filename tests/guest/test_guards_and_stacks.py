"""What depends on the kernel: signals sent by the probes, and the stacks that they copy."""

import json
import subprocess

import pytest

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


@pytest.mark.long  # emulation leaves the symbolizer little of its 3 s
def test_under_yama_a_watcher_from_sudo_still_reads_a_guards_stacks(shared_guest):
    guest = shared_guest
    job = guest.run(f"""echo 'nobody ALL=(root) NOPASSWD: ALL' >/etc/sudoers.d/nobody
        cp {LEAKWATCH} /run/leakwatch-for-all; export LEAKWATCH_STATE_DIR=/out/nobodys
        before=$(sysctl -n kernel.yama.ptrace_scope); sysctl -q kernel.yama.ptrace_scope=1
        setpriv --reuid nobody --regid nogroup --clear-groups /run/leakwatch-for-all run --sudo --no-inject \\
            --stall 3s --json yama.json -- \\
            sh -c '/run/leakwatch-for-all mark begin waits; exec sleep 99' || true
        sysctl -q kernel.yama.ptrace_scope=$before; rm /etc/sudoers.d/nobody""")
    finding = json.loads((guest.out / "yama.json").read_text())["findings"][0]
    assert finding["what"].endswith("it was sleeping"), str(job)
    assert finding["stacks"][0]["frames"]
