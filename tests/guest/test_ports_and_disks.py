import json
import subprocess

from core_checks import WORKLOADS
from qemu import LEAKWATCH


def test_a_taken_port_and_a_full_tmpfs_are_linked_to_their_tests(shared_guest):
    program = shared_guest.out / "runs_out"
    subprocess.run(["cc", "-O1", "-static", WORKLOADS / "runs_out.c", "-o", program], check=True)
    job = shared_guest.run(
        "cp runs_out /run; mkdir /run/small; mount -t tmpfs -o size=8m small /run/small; cd /run/small; "
        f"LEAKWATCH_BPF_LOG=1 {LEAKWATCH} run --json /out/runs_out.json /run/runs_out; "
        "cd /; umount -l /run/small",
        check=False,
    )
    assert (shared_guest.out / "runs_out.json").exists(), str(job)
    findings = json.loads((shared_guest.out / "runs_out.json").read_text())["findings"]
    links = {each["kind"]: (each["tests"], each["victims"]) for each in findings if each["victims"]}
    assert links["ports"] == (["keeps_the_port"], ["wants_the_port"])
    assert links["tmpfs"] == (["fills"], ["writes", "maps"])
    assert findings[0]["what"].endswith("the tmpfs at /run/small (8.0 MiB) was full")
