"""What the tests of every runner share."""
import json
import re

from harness import CACHE, MIB, ROOT, Watched, wait_until

NODE_MODULES = ROOT / "tests" / "e2e" / "node" / "node_modules"
INCLUDE = ROOT / "deploy" / "include"

# Leaves twenty processes, unless the suite is the tidy twin. They end by themselves.
LEAVE_SERVERS = ('for n in $(seq 20); do sleep ${LEAK:+10}0e-1 >/dev/null 2>&1 3>&- & done; '
                 '[ -n "$LEAK" ] || wait')


def succeed(project, *command, **options):
    done = project.call(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def with_rust(project):
    project.env["PATH"] += f":{CACHE}/rust/bin:{CACHE}/nextest/bin"


def without_figures(text):
    """Times, pids and seeds differ from run to run."""
    return re.sub(r"\d+(\.\d+)?", "N", text)


def watch_twins(project, *command, results=without_figures, flags=(), unfinished=frozenset()):
    """Runs a suite that leaks only while LEAK is set. Returns the leaky run, having checked that its results
    are those of an unwatched one, and that its tidy twin is clean."""
    tidy = project.watch(*command, flags=flags)
    assert tidy.verdict == "clean", tidy.stderr
    assert {test["name"] for test in tidy.tests if not test["finished"]} <= unfinished

    leaking = dict(project.env, LEAK="1")
    leaky = project.watch(*command, flags=flags, env=leaking)
    unwatched = project.call(*command, env=leaking)
    assert (leaky.status, results(leaky.stdout)) == (unwatched.returncode, results(unwatched.stdout))
    assert leaky.verdict == "leaks", leaky.stderr
    assert sorted(names(leaky)) == sorted(names(tidy))
    return leaky


def found_by_service(project, *command):
    """Runs a leaky suite with nothing injected, and returns what the project's agent made of it."""
    def finished():
        runs = json.loads(succeed(project, "leakwatch", "runs", "--json").stdout)
        return {run["id"] for run in runs if run["command"].endswith(str(command[-1])) and not run["live"]}

    before = finished()
    process = project.call(*command, env=dict(project.env, LEAK="1"))
    (run,) = wait_until(lambda: finished() - before)
    report = succeed(project, "leakwatch", "report", run, "--format", "json").stdout
    return Watched(process, json.loads(report))


def names(run):
    return [test["name"] for test in run.tests]


def leaks(run):
    """The tests that are blamed, by kind of leak."""
    blamed = {}
    for finding in run.findings():
        blamed.setdefault(finding["kind"], set()).update(finding["tests"])
    return blamed


def views(run):
    return {view["name"]: view["resolution"] for view in run.report["run"]["runners"]}


def kept_mib(run, name):
    return run.test(name)["kept_bytes"] / MIB


def places(finding):
    """Each frame of a finding's stacks, as "function file:line", without the file's folder."""
    return [f"{frame['function']} {frame['file'].split('/')[-1]}:{frame['line']}"
            for stack in finding["stacks"] for frame in stack["frames"] if frame.get("file")]
