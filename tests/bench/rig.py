"""What the overhead benchmark measures with: conditions to run under, and ways to pair and read them."""
import contextlib
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import LEAKWATCH  # noqa: E402

HOT_TRACEPOINTS = ["sys_exit", "rss_stat", "page_fault_user", "sched_switch", "sched_wakeup"]


def cpu_seconds(pid):
    return (
        sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir())
        / 1e9
    )


def memory_mib(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def probe_seconds(pid):
    """The run time of the BPF programs that a process holds, while the kernel keeps statistics."""
    infos = (path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return sum(int(found[1]) for info in infos if (found := re.search(r"run_time_ns:\s*(\d+)", info))) / 1e9


def paired(measured, baseline, rounds):
    """Ratios of two measurements taken side by side, in alternating order so that drift cancels."""
    ratios = []
    for turn in range(rounds):
        figures = {side: side() for side in ((measured, baseline) if turn % 2 else (baseline, measured))}
        ratios.append(figures[measured] / figures[baseline])
    return ratios


def show(work, figures, target=None, unit=""):
    """Prints a row: the median, and the quartiles where there are several figures."""
    figures = figures if isinstance(figures, list) else [figures]
    median = statistics.median(figures)
    quartiles = statistics.quantiles(figures, method="inclusive") if len(figures) > 1 else None
    spread = f"{quartiles[0]:.3g} to {quartiles[2]:.3g}" if quartiles else ""
    outcome = (
        ""
        if target is None
        else f"{target:g}{unit}: " + ("met" if round(median, 2) <= target else "**missed**")
    )
    print(f"| {work} | {median:.3g}{unit} | {spread} | {outcome} |", flush=True)


class Rig:
    def __init__(self, project):
        self.project = project
        self.loops = project.compile_c(
            (HERE / "loops.c").read_text(), f"-I{HERE.parent}/workloads", name="loops"
        )
        self._probes = project.compile_c((HERE / "baseline_probes.c").read_text(), "-lbpf", name="probes")

    @contextlib.contextmanager
    def agent(self):
        agent = self.project.start_agent(stderr=subprocess.DEVNULL)
        time.sleep(0.3)
        yield agent.pid
        agent.terminate()
        agent.wait()

    @contextlib.contextmanager
    def holding(self, *command):
        """Runs a command that prints a line when it is ready, and ends with its stdin."""
        process = self.project.start(
            *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert process.stdout.readline(), command
        yield process.pid
        process.communicate()

    def empty_probes(self):
        return self.holding(self._probes, *HOT_TRACEPOINTS)

    def probe_statistics(self):
        return self.holding(self._probes, "--stats")

    def idle_run(self, processes=1):
        return self.holding(LEAKWATCH, "run", "--", self.loops, "wait", processes)

    def call(self, *command):
        done = self.project.call(*command, timeout=1200)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def loop_ns(self, *words, watched=False):
        return float(self.call(*([LEAKWATCH, "run", "--"] if watched else []), self.loops, *words).stdout)

    def seconds(self, *command):
        start = time.monotonic()
        self.call(*command)
        return time.monotonic() - start

    def own_seconds(self, command, *wrapper):
        """The command's own wall time, without the start-up of whatever wraps it."""
        self.call(
            *wrapper, "bash", "-c", 'TIMEFORMAT=%R; { time "$@" >/dev/null 2>&1; } 2>took', "bash", *command
        )
        return float((self.project.path / "took").read_text())
