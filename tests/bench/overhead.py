#!/usr/bin/python3
"""What leakwatch costs, as paired ratios, beside its peers. Run it as root on a quiet machine, after
`scripts/install-deps bench`. It prints the table in docs/figures.md."""
import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path

import suites
from rig import HOT_TRACEPOINTS, WATCHED, Rig, cpu_seconds, hooks_attached, keep_to_loopback, paired, show
from harness import CACHE, LEAKWATCH, Project, memory_mib

IN_BASIC_MODE = [LEAKWATCH, "run", "--mode", "basic", "--"]

PSUTIL_SAMPLER = """if True:
    import psutil, sys, time
    root = psutil.Process(int(sys.argv[1]))
    while True:
        [(process.memory_info().rss, process.num_fds()) for process in root.children(recursive=True)]
        time.sleep(0.1)
"""


def all_cpu(rig, name, command, rounds, target):
    """The suite with its adapter and the probes, side by side with two unwatched copies. To that is added
    what the client, the agent and the symbolizer take of a run by itself."""
    with rig.agent(finds_runs=False) as agent:
        rig.timed(command)(), rig.timed(command, WATCHED)()  # fills the caches
        trios = [rig.cpu_on_one_core(command, WATCHED, (), ()) for _ in range(rounds)]
        shares = [rig.share_outside_suite(command, agent) for _ in range(rounds)]
    inside = [2 * own / (a + b) for own, a, b in trios]
    show(f"{name}: all CPU, watched against unwatched", list(map(sum, zip(inside, shares))), target)
    show("… the suite, its adapter and the probes", inside)
    show("… the client, the agent and the symbolizer", shares)
    show("… two unwatched copies, as a control", [a / b for _, a, b in trios])


def python(rig, rounds):
    all_cpu(rig, "`networkx.classes`", suites.NETWORKX, rounds, 1.02)


def go(rig, rounds):
    all_cpu(rig, "Four packages of Go's library", suites.GO, rounds, 1.03)


def node(rig, rounds):
    all_cpu(rig, "Commander, under Jest", suites.COMMANDER, rounds, 1.03)


def jvm(rig, rounds):
    all_cpu(rig, "Commons Codec, under JUnit", suites.commons_codec(rig), rounds, 1.03)


def build(rig, rounds):
    all_cpu(rig, "A parallel C++ build", suites.parallel_build(rig), rounds, 1.02)


def wall_time(rig, rounds):
    def under(wrapper):
        return lambda: rig.wall_seconds(suites.NETWORKX, wrapper)

    under(())()
    watched = paired(under(WATCHED), under(()), rounds)
    show("`networkx.classes`: wall time, watched against unwatched", watched, 1.03)
    show("… in basic mode", paired(under(IN_BASIC_MODE), under(()), rounds), 1.05)
    show("… unwatched against unwatched, as a control", paired(under(()), under(()), rounds))


def peers(rig, rounds):
    debian, conda, jest = suites.NETWORKX, suites.NETWORKX_FROM_CONDA, suites.COMMANDER
    memray = [conda[0], "-m", "memray", "run", "--force", "-o", "memray.bin", *conda[1:]]
    for name, peer, plain in [
        ("`networkx.classes` under heaptrack", ["heaptrack", "-o", "heap", *debian], debian),
        ("`networkx.classes` under memray", memray, conda),
        ("`networkx.classes` under pytest-memray", [*conda, "--memray"], conda),
        ("Go's packages under goleak", *suites.go_with_goleak(rig)),
        ("Commander under `--detectOpenHandles`", [*jest, "--detectOpenHandles"], jest),
    ]:
        if "go" in plain:
            rig.timed(peer)(), rig.timed(plain)()  # fills the build cache
        pairs = [rig.cpu_side_by_side([peer, plain]) for _ in range(rounds)]
        show(f"A peer: {name}, CPU against none", [own / other for own, other in pairs])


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
        ("Fork and exec outside any run, agent idle", under([rig.agent], *forks), under([], *forks), 1.01),
        ("The same beside a run", under([rig.agent, rig.idle_run], *forks), under([], *forks), 1.01),
    ]:
        show(work, paired(measured, baseline, 3 * rounds), target)
    control = paired(under([], *call), under([], *call), 3 * rounds)
    show("System calls with no agent against the same, as a control", control)
    show("Fork and exec likewise", paired(under([], *forks), under([], *forks), 3 * rounds))
    with rig.agent() as agent:
        before = cpu_seconds(agent)
        loop_seconds = 5000 * rig.loop_ns("fork", 5000) / 1e9
        share = (cpu_seconds(agent) - before) / loop_seconds
        show("The idle agent's CPU in a storm of execs, against the storm's", share)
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
        show("The idle agent's resident memory", memory_mib(agent, "VmRSS"), 12, " MiB")
        atop.terminate(), earlyoom.terminate()
        with rig.idle_run(20) as run:
            sampler = rig.project.start("/usr/bin/python3", "-c", PSUTIL_SAMPLER, run)
            time.sleep(2)
            ratios = [own / peer for own, peer in cpu_beside([agent, sampler.pid], 3, 5)]
            show(
                "The agent's CPU in a run of 20 processes, against a psutil sampler's at 100 ms", ratios, 0.2
            )
            show("… that sampler's resident memory", memory_mib(sampler.pid, "VmRSS"), unit=" MiB")
            sampler.terminate()


def start_up(rig, rounds):
    def milliseconds():
        return [time.sleep(0.5) or 1000 * rig.seconds(*WATCHED, "true") for _ in range(rounds)]

    show("`run -- true`, alone", milliseconds(), 200, " ms")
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

        def beyond_start_up(tests):
            return lambda: fastest("leaky-test", tests) - fastest("leaky-test", 1)

        def fastest(*words):
            return min(rig.seconds(*WATCHED, rig.loops, *words) for _ in range(3))

        ratios = paired(beyond_start_up(19_000), beyond_start_up(4750), rounds)
        show("Tests that each leak a descriptor: 19,000 against 4,750, beyond start-up", ratios, 4)


def main():
    every_part = (python, go, node, jvm, build, wall_time, loops, resident, start_up, scale, peers)
    parts = {part.__name__: part for part in every_part}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    keep_to_loopback()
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
