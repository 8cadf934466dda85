#!/usr/bin/python3
"""What leakwatch costs, as paired ratios, beside its peers. Run it as root on a quiet machine, after
`scripts/install-deps bench`. It prints the table in docs/figures.md."""
import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from rig import HOT_TRACEPOINTS, WATCHED, Rig, cpu_seconds, hooks_attached, paired, probe_seconds, show
from harness import CACHE, LEAKWATCH, PYTEST, Project, memory_mib

NETWORKX = [*PYTEST, "--pyargs", "networkx.classes"]
IN_BASIC_MODE = [LEAKWATCH, "run", "--mode", "basic", "--"]

PSUTIL_SAMPLER = """if True:
    import psutil, sys, time
    root = psutil.Process(int(sys.argv[1]))
    while True:
        [(process.memory_info().rss, process.num_fds()) for process in root.children(recursive=True)]
        time.sleep(0.1)
"""


def real_work(rig, name, command, rounds):
    def unwatched():
        return rig.wall_seconds(command)

    unwatched()
    watched = paired(lambda: rig.wall_seconds(command, WATCHED), unwatched, rounds)
    show(f"{name}, watched against unwatched: wall time", watched, 1.02)
    show("… unwatched against unwatched, as a control", paired(lambda: unwatched(), unwatched, rounds))
    with rig.agent() as agent:
        trios = [rig.cpu_on_one_core(command, WATCHED, (), ()) for _ in range(rounds)]
        show("… CPU time, side by side on one core", [2 * own / (a + b) for own, a, b in trios], 1.02)
        show("… the two unwatched ones there, as a control", [a / b for _, a, b in trios])
        with rig.probe_statistics():
            cpu, probes = cpu_seconds(agent), probe_seconds(agent)
            percent = 100 / rig.timed(command, WATCHED)()[1]
            show("… the agent's CPU, as a share of its own", percent * (cpu_seconds(agent) - cpu), unit="%")
            show("… the probes' run time, likewise", percent * (probe_seconds(agent) - probes), unit="%")


def suite(rig, rounds):
    real_work(rig, "`networkx.classes`", NETWORKX, rounds)


def basic(rig, rounds):
    def unwatched():
        return rig.wall_seconds(NETWORKX)

    unwatched()
    ratios = paired(lambda: rig.wall_seconds(NETWORKX, IN_BASIC_MODE), unwatched, rounds)
    show("`networkx.classes` in basic mode, against unwatched: wall time", ratios, 1.05)


def build(rig, rounds):
    units = [f"unit{n}" for n in range(8)]
    source = "#include <iostream>\n#include <map>\nstd::map<int, std::string> names{{1, {}}};"
    for unit in units:
        rig.project.write(f"{unit}.cc", source)
    make = ["make", "-B", "-j", os.cpu_count(), f"VPATH={rig.project.path}", "CXXFLAGS=-O2"]
    real_work(rig, "A parallel C++ build", make + [f"{unit}.o" for unit in units], rounds)


def profilers(rig, rounds):
    conda = [CACHE / "memray/bin/python", *NETWORKX[1:]]
    memray = [conda[0], "-m", "memray", "run", "--force", "-o", "memray.bin", *conda[1:]]
    for name, peer, plain in [
        ("heaptrack", ["heaptrack", "-o", "heap", *NETWORKX], NETWORKX),
        ("memray", memray, conda),
    ]:
        ratios = paired(lambda: rig.wall_seconds(peer), lambda: rig.wall_seconds(plain), 3)
        show(f"A peer: `networkx.classes` under {name}, against none", ratios)


def loops(rig, rounds):
    def under(conditions, *words, watched=False):
        def measure():
            with contextlib.ExitStack() as stack:
                for condition in conditions:
                    stack.enter_context(condition())
                # Other tenants of the machine slow it in bursts, and never speed it up.
                return min(rig.loop_ns(*words, watched=watched) for _ in range(20))

        return measure

    call, opens, faults, forks = ("call", 40_000), ("open", 50_000), ("fault", 12_288), ("fork", 40)
    for work, measured, baseline, target in [
        ("System calls outside any run, agent idle", under([rig.agent], *call), under([], *call), 1.00),
        (
            "The same beside a run, against empty programs",
            under([rig.agent, rig.idle_run], *call),
            under([rig.empty_probes], *call),
            1.05,
        ),
        (
            "Open and close in a run, against empty programs",
            under([rig.agent], *opens, watched=True),
            under([rig.empty_probes], *opens),
            1.15,
        ),
        (
            "Page faults in a run, against unwatched",
            under([rig.agent], *faults, watched=True),
            under([], *faults),
            1.20,
        ),
        (
            "Fork and exec in a run, against unwatched",
            under([rig.agent], *forks, watched=True),
            under([], *forks),
            1.10,
        ),
    ]:
        show(work, paired(measured, baseline, 2 * rounds - 1), target)
    control = paired(under([], *call), under([], *call), 2 * rounds - 1)
    show("System calls with no agent against the same, as a control", control)
    with rig.agent() as agent:
        with rig.idle_run():
            assert hooks_attached(agent) >= set(HOT_TRACEPOINTS)
        hot = hooks_attached(agent) & set(HOT_TRACEPOINTS)
        show("Hot hooks attached while no run is active", len(hot), 0)
        for held, target in [(10, 20), (10_000, 200)]:
            figures = [rig.loop_ns("boundary", 2000, held, watched=True) / 1000 for _ in range(rounds)]
            show(f"A boundary with {held:,} descriptors open", figures, target, " µs")


def cpu_beside(pids, rounds, seconds):
    """For each round, the CPU time that each process took over the same seconds."""
    taken = []
    for _ in range(rounds):
        before = [cpu_seconds(pid) for pid in pids]
        time.sleep(seconds)
        taken.append([cpu_seconds(pid) - then for pid, then in zip(pids, before)])
    return taken


def resident(rig, rounds):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # An empty ATOPACCT keeps atop from turning on process accounting for the whole host.
    atop = rig.project.start(
        CACHE / "atop/usr/bin/atop", "-w", "atop.log", 1, env=dict(rig.project.env, ATOPACCT=""), **quiet
    )
    earlyoom = rig.project.start(CACHE / "earlyoom/usr/bin/earlyoom", "--dryrun", **quiet)
    with rig.agent() as agent:
        time.sleep(3)
        taken = cpu_beside([agent, atop.pid, earlyoom.pid], 3, 10)
        show("The idle agent's CPU, against atop's at 1 s", [own / peer for own, peer, _ in taken], 0.05)
        for column, name in enumerate(["the idle agent", "atop", "`earlyoom --dryrun`"]):
            show(f"… CPU of {name}, each second", [100 * row[column] for row in taken], unit=" ms")
        show("The idle agent's resident memory", memory_mib(agent, "VmRSS"), 24, " MiB")
        atop.terminate(), earlyoom.terminate()
        with rig.idle_run(20) as run:
            sampler = rig.project.start("/usr/bin/python3", "-c", PSUTIL_SAMPLER, run)
            time.sleep(2)
            ratios = [own / peer for own, peer in cpu_beside([agent, sampler.pid], 3, 5)]
            show(
                "The agent's CPU in a run of 20 processes, against a psutil sampler's at 100 ms", ratios, 0.2
            )
            sampler.terminate()


def start_up(rig, rounds):
    def milliseconds():
        return [time.sleep(0.5) or 1000 * rig.seconds(*WATCHED, "true") for _ in range(rounds)]

    show("`run -- true`, alone", milliseconds(), 500, " ms")
    with rig.agent():
        show("`run -- true`, through the service", milliseconds(), 50, " ms")


def scale(rig, rounds):
    state = Path(rig.project.env["LEAKWATCH_STATE_DIR"])
    with rig.agent() as agent:
        stored = sum(file.stat().st_size for file in state.iterdir())
        rig.call(*WATCHED, rig.loops, "test", 100_000)
        (run,) = json.loads(rig.call(LEAKWATCH, "runs", "--json").stdout)
        show("100,000 tests: events lost", run["events_lost"], 0)
        for form in ("text", "json"):
            took = [rig.seconds(LEAKWATCH, "report", "--format", form, "-o", "report") for _ in range(3)]
            show(f"… the report as {form}", took, 1, " s")
        show("… the agent's peak memory, with those reports", memory_mib(agent, "VmHWM"), 128, " MiB")
    show(
        "… stored for each test",
        (sum(file.stat().st_size for file in state.iterdir()) - stored) / 100_000,
        300,
        " B",
    )
    with rig.agent():
        for things, loop, count in [
            ("tests", "test", 10_000),
            ("processes", "fork", 300),
            ("handles", "handle", 1000),
        ]:
            ratios = paired(
                lambda: rig.seconds(*WATCHED, rig.loops, loop, 10 * count),
                lambda: rig.seconds(*WATCHED, rig.loops, loop, count),
                3,
            )
            show(f"Ten times the {things}: time of the whole `run`", ratios, 11)


def main():
    every_part = (suite, basic, build, loops, resident, start_up, scale, profilers)
    parts = {part.__name__: part for part in every_part}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Work | Median | Quartiles | Target |\n|---|---|---|---|")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory(prefix="lw-") as base:
            project = Project(Path(base))
            project.env["PYTHONHASHSEED"] = "0"
            try:
                parts[name](Rig(project), options.rounds)
            finally:
                project.close()


if __name__ == "__main__":
    main()
