"""What the overhead benchmark measures with: conditions to run under, and ways to pair and read them."""
import contextlib
import os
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
WATCHED = [LEAKWATCH, "run", "--"]
ON_ONE_CORE = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]


def cpu_seconds(pid):
    return (
        sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir())
        / 1e9
    )


def probe_seconds(pid):
    """The run time of the BPF programs that a process holds, while the kernel keeps statistics."""
    infos = (path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return sum(int(found[1]) for info in infos if (found := re.search(r"run_time_ns:\s*(\d+)", info))) / 1e9


def hooks_attached(pid):
    infos = (path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return {found[1] for info in infos if (found := re.search(r"tp_name:\s*(\w+)", info))}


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
    digits = ".3g" if unit else ".3f" if isinstance(median, float) else "d"
    spread = f"{quartiles[0]:{digits}} to {quartiles[2]:{digits}}" if quartiles else ""
    outcome = (
        ""
        if target is None
        else f"{target:g}{unit}: " + ("met" if round(median, 2) <= target else "**missed**")
    )
    print(f"| {work} | {median:{digits}}{unit} | {spread} | {outcome} |", flush=True)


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
        return self.holding(*WATCHED, self.loops, "wait", processes)

    def call(self, *command):
        done = self.project.call(*command, timeout=1200)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def loop_ns(self, *words, watched=False):
        return float(self.call(*(WATCHED if watched else []), *ON_ONE_CORE, self.loops, *words).stdout)

    def seconds(self, *command):
        start = time.monotonic()
        self.call(*command)
        return time.monotonic() - start

    def timed(self, command, wrapper=(), folder="."):
        """Starts the command. Returns what gives its own wall and CPU time, without those of its wrapper."""
        script = 'TIMEFORMAT="%R %U %S"; { time "$@" >/dev/null 2>&1; } 2>took'
        folder = self.project.path / folder
        folder.mkdir(exist_ok=True)
        process = self.project.start(*wrapper, "bash", "-c", script, "bash", *command, cwd=folder,
                                     stderr=subprocess.DEVNULL)

        def finish():
            assert process.wait() == 0, command
            wall, user, system = map(float, (folder / "took").read_text().split())
            return wall, user + system

        return finish

    def wall_seconds(self, command, wrapper=()):
        return self.timed(command, wrapper)()[0]

    def cpu_on_one_core(self, command, *wrappers):
        """The CPU time of the command under each wrapper. They take turns on one core, milliseconds at a
        time, so whatever slows the machine slows them alike."""
        pinned = [*ON_ONE_CORE, *command]
        running = [self.timed(pinned, wrapper, str(n)) for n, wrapper in enumerate(wrappers)]
        return [finish()[1] for finish in running]
