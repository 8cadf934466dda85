"""Records traces for the forecast's replay tests: record_traces.py [NAME...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from qemu import HERE, SOURCE, Guest

FILE = "truncate -s 900M /data/file"
CGROUP = """
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job; echo 400M >/sys/fs/cgroup/job/memory.max
job() { (echo $BASHPID >/sys/fs/cgroup/job/cgroup.procs; exec /run/actor "$@"); }
job read /data/file
"""
BYSTANDER = "/run/actor grow 500 310 sleep 600 & sleep 5"
TIDY_TESTS = "grow 100 120 free read /data/file " * 3

# name: RAM in MiB, preparation, arguments of the recorder, workload
CASES = {
    "6.12-mglru-cgroupcache": (1024, CGROUP, "100 /sys/fs/cgroup/job", "job grow 20 450"),
    "6.1-classic-cgroupcache": (1024, CGROUP, "100 /sys/fs/cgroup/job", "job grow 20 450"),
    "6.1-classic-cgroupcache-tidy": (1024, CGROUP, "100 /sys/fs/cgroup/job", f"job {TIDY_TESTS}"),
    "6.12-mglru-slow-r1": (512, BYSTANDER, "1000", "/run/actor grow 1 150"),
    "6.12-mglru-cold-4g-r78": (4096, "/run/actor read /data/file", "100", "/run/actor grow 78 3950"),
}


def record(name, folder):
    ram_mb, preparation, arguments, workload = CASES[name]
    with Guest(folder, kernel=name.split("-")[0], ram_mb=ram_mb, swap_mb=512, disk=folder / "disk") as guest:
        for program in ("actor", "trace_recorder"):
            source = HERE / f"{program}.c"
            subprocess.run(["cc", "-O2", "-static", source, "-o", guest.out / program], check=True)
        guest.run(f"""cp actor trace_recorder /run; {FILE}
            {preparation}
            /run/trace_recorder {arguments} >/data/trace & sleep 2
            {workload}
            kill $!; cp /data/trace .""")
        (SOURCE / f"tests/unit/judge/traces/{name}.csv").write_text((guest.out / "trace").read_text())


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            record(case, Path(scratch))
