"""The self-contained program on newer kernels, and on arm64."""
import json
import shutil
import subprocess

import pytest

from core_checks import MIB, WORKLOADS, check_leaves_everything, check_memory_ways
from qemu import CACHE, HERE, Guest
from releases import debian_root, release

pytestmark = pytest.mark.long

MACHINES = ["6.17", "6.18", "6.1-arm64", "6.12-arm64-16k"]
ARM64_PACKAGES = ["busybox-static", "python3", "util-linux"]

PYTHON_SUITE = """
import time, unittest
HELD = []

def connect(): return open("/etc/passwd")

class Suite(unittest.TestCase):
    def test_leaks(self): HELD.extend(connect() for _ in range(25))
    def test_waits(self): wait_for_ever()

def wait_for_ever(): time.sleep(600)
"""


@pytest.fixture(scope="module", params=MACHINES)
def machine(request, tmp_path_factory):
    """A guest with leakwatch, the actor and the workloads in /run/bin."""
    is_arm64 = "arm64" in request.param
    root = debian_root("bookworm", "arm64", *ARM64_PACKAGES) if is_arm64 else "/"
    program = release("aarch64" if is_arm64 else "x86_64") / "leakwatch"
    with Guest(tmp_path_factory.mktemp("guest"), kernel=request.param, swap_mb=0, root=root) as guest:
        shutil.copy(program, guest.out)
        for source in WORKLOADS / "memory_ways.c", WORKLOADS / "leaves_everything.c", HERE / "actor.c":
            name = "suite" if source.stem == "leaves_everything" else source.stem
            subprocess.run([*compiler(is_arm64), "-O1", "-g", "-static", source, "-o", guest.out / name],
                           check=True)
        guest.run("mkdir /run/bin; cp leakwatch memory_ways suite actor /run/bin")
        yield guest


def compiler(is_arm64):
    if not is_arm64:
        return ["cc"]
    libraries = CACHE / "release/aarch64"  # deploy/build-release has unpacked them
    return ["clang-16", "--target=aarch64-linux-gnu", f"--sysroot={libraries}", "-fuse-ld=lld"]


def watch(guest, command, before=""):
    job = guest.run(f"""export PATH=/run/bin:$PATH; cd /run; {before}
        leakwatch run --mode kernel --json /out/report.json {command}""", check=False)
    assert (guest.out / "report.json").exists(), str(job)
    report = json.loads((guest.out / "report.json").read_text())
    (guest.out / "report.json").unlink()
    return report, job


def test_memory_agrees_with_the_kernel(machine):
    report, job = watch(machine, "memory_ways")
    check_memory_ways(report, job.stdout)


def test_every_kind_of_leak_and_a_death_are_named(machine):
    report, _ = watch(machine, "suite")
    check_leaves_everything(report)
    (files,) = [finding for finding in report["findings"] if finding["tests"] == ["files"]]
    assert "leaves_everything.c" in json.dumps(files["stacks"])


def test_an_oom_kill_names_its_test(machine):
    limit = """echo +memory >/sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/job; echo 150M >/sys/fs/cgroup/job/memory.max"""
    suite = "sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec actor begin test_eats grow 200 400'"
    report, job = watch(machine, suite, limit)
    death = report["findings"][0]
    assert (death["kind"], death["tests"]) == ("death", ["test_eats"]), str(job)
    assert "OOM" in death["what"] and report["run"]["peak_bytes"] > 120 * MIB, str(job)


def test_python_lines_are_read_and_a_guard_takes_stacks(machine):
    (machine.out / "python_suite.py").write_text(PYTHON_SUITE)
    report, job = watch(machine, "--stall 20s -- python3 -B -m unittest python_suite", "cp /out/*.py .")
    stacks = {finding["kind"]: json.dumps(finding) for finding in report["findings"]}
    assert job.returncode == 124, str(job)
    assert '"connect"' in stacks["handles"] and "wait_for_ever" in stacks["stall"], str(job)
