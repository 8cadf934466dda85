"""What the overhead benchmark measures with: conditions to run under, and ways to pair and read them."""
import contextlib
import ctypes
import itertools
import os
import re
import resource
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


def children_cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def keep_to_loopback():
    """Moves this process to a network of its own, since it runs other people's suites."""
    new_network = 0x40000000
    if ctypes.CDLL(None).unshare(new_network) != 0:
        sys.exit("cannot make a network namespace: run this as root")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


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
        else f"{target:g}{unit}: " + ("met" if round(median, 3) <= target else "**missed**")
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
    def agent(self, finds_runs=True):
        settings = self.project.write("agent.yaml", f"discovery: {{enabled: {str(finds_runs).lower()}}}")
        agent = self.project.start_agent("--config", settings, stderr=subprocess.DEVNULL)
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
        return self.cpu_side_by_side([command] * len(wrappers), wrappers)

    def cpu_side_by_side(self, commands, wrappers=itertools.repeat(())):
        """The CPU time of each command under its wrapper. They take turns on one core, milliseconds at a
        time, so whatever slows the machine slows them alike."""
        running = [self.timed([*ON_ONE_CORE, *command], wrapper, str(n))
                   for n, (command, wrapper) in enumerate(zip(commands, wrappers))]
        return [finish()[1] for finish in running]

    def share_outside_suite(self, command, agent):
        """The CPU time of the client, the agent and its children in one run, against the command's own."""
        def taken():
            reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
            return reaped.ru_utime + reaped.ru_stime + cpu_seconds(agent) + children_cpu_seconds(agent)

        before = taken()
        own = self.timed([*ON_ONE_CORE, *command], WATCHED)()[1]
        time.sleep(0.5)  # for what the agent does after the run
        return (taken() - before - own) / own
