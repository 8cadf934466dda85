import json
import subprocess

from core_checks import WORKLOADS, check_leaves_everything, check_memory_ways
from qemu import LEAKWATCH


def watch(guest, workload):
    subprocess.run(["cc", "-O1", "-static", WORKLOADS / workload, "-o", guest.out / "suite"], check=True)
    job = guest.run(
        f"cp suite /run; cd /run; LEAKWATCH_BPF_LOG=1 {LEAKWATCH} run --json /out/report.json ./suite",
        check=False,
    )
    assert (guest.out / "report.json").exists(), str(job)
    report = json.loads((guest.out / "report.json").read_text())
    (guest.out / "report.json").unlink()
    return report, job.stdout


def test_memory_agrees_with_the_kernel(shared_guest):
    check_memory_ways(*watch(shared_guest, "memory_ways.c"))


def test_every_kind_of_leak_is_named(shared_guest):
    check_leaves_everything(watch(shared_guest, "leaves_everything.c")[0])
