"""Throwaway QEMU guests, in which memory may be exhausted and the power cut.

    with Guest(folder, kernel="6.1", swap_mb=256) as guest:
        guest.run(f"{LEAKWATCH} doctor")
        hog = guest.start("./hog")
        guest.wait_until(lambda: "ready" in hog.stdout)
        guest.cut_power()

A guest sees the host's files at their own paths, and what it changes there is lost with it. Scripts run as
root under `bash -e`, in /out, which is `guest.out` on the host. /data is `disk`, which outlives the guest.
With `root`, it sees that folder in place of the host's files, as an arm64 guest must.
The CPU is emulated, so a guest is 10 to 30 times slower than its host.
"""

import itertools
import os
import shutil
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
LEAKWATCH = Path(os.environ.get("LEAKWATCH_PROGRAM", SOURCE / "build/leakwatch"))
KERNELS = ("6.1", "6.12")
CACHE = Path(os.environ.get("LEAKWATCH_TEST_CACHE", Path.home() / ".cache/leakwatch-tests"))


def read_text(path):
    return path.read_text(errors="replace") if path.exists() else ""


def make_sparse_file(path, size_mb):
    with open(path, "wb") as file:
        file.truncate(size_mb << 20)


class Job:
    """A script that runs in a guest. Its output can be read while it runs, and after a power cut."""

    def __init__(self, guest, stem):
        self._guest = guest
        self._stem = stem

    @property
    def stdout(self):
        return read_text(self._stem.with_suffix(".stdout"))

    @property
    def stderr(self):
        return read_text(self._stem.with_suffix(".stderr"))

    @property
    def returncode(self):
        """None while it runs."""
        status = read_text(self._stem.with_suffix(".status"))
        return int(status) if status.endswith("\n") else None

    def wait(self, timeout=300, check=True):
        self._guest.wait_until(lambda: self.returncode is not None, timeout, self)
        assert not check or self.returncode == 0, f"status {self.returncode} from {self}"
        return self

    def __str__(self):
        script = read_text(self._stem.with_suffix(".sh")) or self._stem.name
        return f"{script}\n--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}"


class Guest:
    def __init__(self, folder, kernel="6.12", ram_mb=768, swap_mb=256, cpus=2, disk=None, systemd=False,
                 root="/"):
        """Boots. `folder` is made, and holds the guest's files. `disk` is made too, if it is missing."""
        self._folder = Path(folder)
        self._jobs = self._folder / "jobs"
        self._job_numbers = itertools.count(1)
        self._root = Path(root)
        self._is_arm64 = "arm64" in kernel
        self.kernel = kernel
        self.out = self._folder / "out"
        self._jobs.mkdir(parents=True)
        self.out.mkdir()
        self.out.chmod(0o777)
        command = [
            *("setpriv", "--pdeathsig", "KILL"),  # a guest must not outlive a test run that is killed
            *self._machine_options(),
            # With a thread for each CPU, the guest can panic as a tracepoint is patched in.
            *("-accel", "tcg,thread=single", "-no-reboot"),
            *("-smp", str(cpus), "-m", str(ram_mb), "-nodefaults", "-display", "none"),
            *self._kernel_options(systemd),
            *self._disk_options(swap_mb, disk),
            *self._share_options(),
        ]
        self._qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0)
        try:
            Job(self, self._jobs / "boot").wait()
        except BaseException:
            self.cut_power()
            raise

    def start(self, script):
        """Starts a script and returns its Job."""
        stem = self._jobs / str(next(self._job_numbers))
        stem.with_suffix(".sh").write_text(script)
        self._qemu.stdin.write(f"{stem.name}\n".encode())
        return Job(self, stem)

    def run(self, script, timeout=300, check=True):
        """Runs a script to its end and returns its Job. With `check`, it must succeed."""
        return self.start(script).wait(timeout, check)

    def wait_until(self, condition, timeout=300, what="a condition"):
        """Returns the first true value of `condition()`."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            stopped = self._qemu.poll() is not None
            if stopped or time.monotonic() > deadline:
                cause = "the guest stopped" if stopped else f"{timeout} s passed"
                raise AssertionError(f"{cause}, waiting for {what}\n--- console\n{self.console[-4000:]}")
            time.sleep(0.05)
        return value

    @property
    def console(self):
        return read_text(self._folder / "console")

    def cut_power(self):
        """Ends the guest at once. What it has not flushed to /data is lost."""
        self._qemu.kill()
        self._qemu.wait()
        self._qemu.stdin.close()
        (self._folder / "swap").unlink(missing_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut_power()

    def _machine_options(self):
        """The first serial port is the console, and the second brings the jobs."""
        console = ["-serial", f"file:{self._folder}/console"]
        if not self._is_arm64:
            return ["qemu-system-x86_64", "-cpu", "max", *console, "-serial", "stdio"]
        # Return addresses are signed, by the method that is cheapest to emulate.
        return ["qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on,sve=off", *console,
                "-chardev", "stdio,id=jobs", "-device", "pci-serial,chardev=jobs"]

    def _kernel_options(self, systemd):
        kernel = CACHE / "kernels" / self.kernel
        if not kernel.is_dir():
            subprocess.run([SOURCE / "scripts/fetch-kernel", self.kernel], check=True)
        arguments = "console=ttyAMA0 jobs_port=ttyS0" if self._is_arm64 else "console=ttyS0"
        arguments += " quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check"
        arguments += " guest.systemd" if systemd else ""
        return ["-kernel", kernel / "vmlinuz", "-initrd", self._make_initrd(kernel), "-append", arguments]

    def _make_initrd(self, kernel):
        tree = self._folder / "initrd"
        shutil.copytree(kernel / "modules", tree / "modules")
        (tree / "bin").mkdir()
        shutil.copy(self._root / "bin/busybox", tree / "bin")
        shutil.copy(HERE / "init", tree)
        shutil.copy(HERE / "serve", tree)
        subprocess.run("find . | cpio --quiet -o -H newc >../initrd.cpio", shell=True, cwd=tree, check=True)
        shutil.rmtree(tree)
        return self._folder / "initrd.cpio"

    def _disk_options(self, swap_mb, disk):
        drives = {}
        if swap_mb:
            make_sparse_file(self._folder / "swap", swap_mb)
            drives["swap"] = f"file={self._folder}/swap,cache=unsafe"
        if disk:
            if not Path(disk).exists():
                make_sparse_file(disk, 512)
                subprocess.run(["/sbin/mkfs.ext4", "-q", disk], check=True)
            drives["data"] = f"file={disk}"
        for name, source in drives.items():
            yield from ("-drive", f"{source},format=raw,if=none,id={name}")
            yield from ("-device", f"virtio-blk-pci,drive={name},serial={name}")

    def _share_options(self):
        shares = {"host": f"{self._root},readonly=on,multidevs=remap", "out": self.out, "jobs": self._jobs}
        for tag, source in shares.items():
            yield from ("-virtfs", f"local,mount_tag={tag},security_model=none,path={source}")
