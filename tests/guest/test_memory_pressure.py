"""Real swapping, OOM kills and power cuts, with the agent running."""

import gzip
import json
import subprocess

import pytest

from qemu import CACHE, HERE, LEAKWATCH, Guest

MIB = 1 << 20
ON_BOTH_KERNELS = [pytest.param("6.1", marks=pytest.mark.long), "6.12"]
LEAKY_SUITE = "actor title worker begin tidy grow 200 20 free end tidy begin test_reconnect open 7 grow 25"


@pytest.fixture(scope="session")
def actor(tmp_path_factory):
    program = tmp_path_factory.mktemp("actor") / "actor"
    subprocess.run(["cc", "-O2", "-static", HERE / "actor.c", "-o", program], check=True)
    return program


class Stage:
    """A guest with the actors in place, and an agent that each scene starts afresh with an empty store."""

    def __init__(self, guest, actor):
        self.guest = guest
        self.scene = None
        guest.run(f"""mkdir /run/bin; cp {actor} /run/bin/actor; cp {actor} /run/bin/model-server
                      ln -s {LEAKWATCH} /run/bin/
                      echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control""")

    def run(self, script, **options):
        return self.guest.run(self.in_scene(script), **options)

    def in_scene(self, script):
        return f"""export PATH=/run/bin:$PATH
            export LEAKWATCH_STATE_DIR=/data/{self.scene} LEAKWATCH_SOCKET=/run/socket
            enter() {{ mkdir -p /sys/fs/cgroup/$1; cd /sys/fs/cgroup/$1; echo $BASHPID >cgroup.procs; }}
            {script}"""

    def begin(self, scene, settings="{}"):
        """Whatever the scene before left in the cgroup `scene` is ended."""
        self.scene = scene
        (self.guest.out / "settings.yaml").write_text(settings)
        self.run("""
            if [ -d /sys/fs/cgroup/scene ]; then echo 1 >/sys/fs/cgroup/scene/cgroup.kill; fi
            if [ -e /run/agent.pid ]; then kill $(cat /run/agent.pid); fi
            while [ -S /run/socket ]; do sleep 0.1; done
            rm -f /out/swap-began; echo 1 >/proc/sys/vm/drop_caches
            leakwatch agent --config /out/settings.yaml 2>>/out/agent.log & echo $! >/run/agent.pid
            while [ ! -S /run/socket ]; do kill -0 $!; sleep 0.1; done
            (enter scene; exec actor score -1000 watch /out/swap-began) &""")

    def hold(self, mib):
        """Starts an idle bystander that the kernel prefers to kill."""
        self.run(f"""rm -f /run/held
            (enter scene; exec model-server score 1000 grow 999 {mib} touch /run/held sleep 999) &
            actor await /run/held sleep 2""")

    def incidents(self):
        return json.loads(self.run("leakwatch incidents --json").stdout)

    def record(self, condition):
        """The only incident, once it has come to meet the condition."""
        self.guest.wait_until(lambda: any(map(condition, self.incidents())), 60, "the incident")
        assert len(self.incidents()) == 1
        return json.loads(self.run("leakwatch export --format json").stdout)

    def swap_began(self):
        path = self.guest.out / "swap-began"
        return float(path.read_text()) if path.exists() and path.read_text().endswith("\n") else None

    def lead(self, record):
        """The seconds from the first alert, which must name the test, to sustained swapping."""
        first = record["incident"]["alerts"][0]
        assert first["test"] == "test_reconnect", first
        seconds = self.guest.wait_until(self.swap_began, 60) - first["time"]
        print(f"{self.guest.kernel} {self.scene}: {seconds:.1f} s before: {first['message']}")
        return seconds


@pytest.fixture(scope="module", params=ON_BOTH_KERNELS)
def stage(request, tmp_path_factory, actor):
    folder = tmp_path_factory.mktemp("guest")
    with Guest(folder, kernel=request.param, ram_mb=1024, swap_mb=64, disk=folder / "disk") as guest:
        yield Stage(guest, actor)


def culprit_tests(record):
    return [culprit["test"] for culprit in record["incident"]["culprits"]]


def longest_gap(record, since):
    times = [point["time"] for point in record["timeline"] if point["time"] >= since]
    return max(later - earlier for earlier, later in zip(times, times[1:]))


def test_a_leak_is_named_before_the_swap_and_the_kill_is_recorded(stage):
    stage.begin("oom")
    stage.hold(350)
    job = stage.run(f"leakwatch run -- {LEAKY_SUITE} 640")
    record = stage.record(lambda incident: incident["kind"] == "oom_kill")
    incident = record["incident"]

    assert stage.lead(record) >= 3
    assert [alert["level"] for alert in incident["alerts"]] == ["warning", "critical"]
    assert "warning: guest will swap in about" in job.stderr and "test_reconnect is growing" in job.stderr
    assert incident["scope"] == "host" and culprit_tests(record) == ["test_reconnect"]
    (culprit,), (victim,) = incident["culprits"], incident["victims"]
    assert (culprit["program"], culprit["title"]) == ("/run/bin/actor", "worker")
    assert {"pattern": "device /dev/zero", "count": 7} in culprit["handles"]
    assert victim["command"].startswith("model-server score") and victim["killed_by"] == "kernel"
    assert victim["test"] is None and incident["trigger"]["pid"] > 0
    assert {test["name"] for test in record["tests"]} == {"tidy", "test_reconnect"}
    assert longest_gap(record, incident["started_at"]) <= 1
    for point in record["timeline"]:
        used = incident["total_bytes"] - point["available_bytes"] + point["swap_used_bytes"]
        assert sum(share["bytes"] for share in point["shares"]) == used


@pytest.mark.long
def test_a_leak_in_a_cgroup_is_named_though_the_clock_steps(stage):
    stage.begin("cgroup")
    job = stage.run(f"""(actor await /out/swap-began; date -s '-1 hour') &
        enter job; echo 300M >memory.max; echo 32M >memory.swap.max
        leakwatch run -- {LEAKY_SUITE} 999""", check=False)
    record = stage.record(lambda incident: incident["kind"] == "oom_kill")
    incident = record["incident"]

    assert job.returncode == 137 and stage.lead(record) >= 1
    assert (incident["scope"], incident["limit_bytes"]) == ("/job", 300 * MIB)
    assert culprit_tests(record) == [victim["test"] for victim in incident["victims"]] == ["test_reconnect"]
    assert 0 < incident["victims"][0]["killed_at"] - incident["started_at"] < 60
    assert longest_gap(record, 0) < 5


def test_with_the_operators_guard_the_bystander_lives(stage):
    stage.begin("guard", "alerts: {stop_culprit: true}")
    stage.hold(350)
    job = stage.run(f"leakwatch run -- {LEAKY_SUITE} 999", check=False)
    record = stage.record(lambda incident: incident["kind"] == "guard" and incident["stacks"])

    assert job.returncode == 124 and stage.swap_began() is None
    assert culprit_tests(record) == ["test_reconnect"]
    assert [victim["killed_by"] for victim in record["incident"]["victims"]] == ["leakwatch"]
    assert "model-server" in stage.run("ps -e -o comm").stdout


@pytest.mark.long
def test_the_whole_program_is_in_memory_only_while_the_host_is_short(stage):
    def code_is_whole():
        sizes = stage.run("grep -m 1 -A 4 ' r-xp .*/leakwatch$' /proc/$(cat /run/agent.pid)/smaps").stdout
        figures = dict(line.split()[:2] for line in sizes.splitlines())
        return figures["Rss:"] == figures["Size:"]

    stage.begin("resident")
    stage.guest.wait_until(lambda: not code_is_whole())
    stage.hold(550)
    stage.guest.wait_until(code_is_whole)
    stage.run("echo 1 >/sys/fs/cgroup/scene/cgroup.kill")
    stage.guest.wait_until(lambda: not code_is_whole())


@pytest.mark.long
def test_streaming_and_a_burst_raise_nothing(stage):
    stage.begin("harmless")
    job = stage.run("""truncate -s 1200M /data/stream
        leakwatch run -- actor begin streams read /data/stream end streams \\
            begin bursts grow 999 300 sleep 1 free end bursts""")
    assert "warning" not in job.stderr and stage.incidents() == []


@pytest.mark.long
def test_a_leak_over_a_hot_cache_is_named_before_the_swap(stage):
    stage.begin("hot")
    stage.hold(150)
    # The run begins first: under QEMU, a tracepoint that is turned on while it fires can panic the guest.
    # Over a hot cache any growth is a danger, so this suite has no test that takes memory and gives it back.
    suite = "actor touch /run/waiting await /run/hot begin tidy end tidy begin test_reconnect grow 25"
    stage.guest.start(stage.in_scene(f"enter scene; leakwatch run -- {suite} 700"))
    stage.run("actor await /run/waiting")
    stage.run("""truncate -s $(awk '/MemAvailable/ { print $2 - 50000 }' /proc/meminfo)K /data/file
        (enter scene; exec actor read /data/file read /data/file touch /run/hot reread /data/file) &
        actor await /run/hot""")
    stage.guest.wait_until(stage.swap_began)
    assert stage.lead(stage.record(lambda incident: incident["alerts"])) >= 3


@pytest.mark.long
def test_a_kill_in_a_cgroup_of_no_run_blames_no_test(stage):
    stage.begin("outsider")
    stage.run("""leakwatch run -- actor begin innocent grow 200 30 touch /run/begun await /run/over &
        actor await /run/begun
        (enter service; echo 60M >memory.max; echo 0 >memory.swap.max; exec model-server grow 40 999) || true
        touch /run/over; wait""")
    incident = stage.record(lambda incident: incident["kind"] == "oom_kill")["incident"]
    assert incident["scope"] == "/service"
    (culprit,) = incident["culprits"]
    assert (culprit["program"], culprit["run"]) == ("/run/bin/model-server", None)


@pytest.mark.long
def test_pids_max_and_inotify_limits_name_their_holders(stage):
    stage.begin("limits")
    job = stage.run("""echo 20 >/proc/sys/fs/inotify/max_user_instances; enter few; echo 50 >pids.max
        leakwatch run --json /out/limits.json -- actor begin watches inotify 20 end watches \\
            begin forks fork 40 sleep 2 fork 14 end forks \\
            begin victim fork 1 end victim begin next inotify 1 end next""")
    assert "warning: cgroup /few on guest uses 4" in job.stderr and "forks holds 4" in job.stderr
    findings = json.loads((stage.guest.out / "limits.json").read_text())["findings"]
    limits = {f["subject"]: (f["tests"], f["victims"]) for f in findings if f["kind"] == "limit"}
    assert limits == {"pids.max": (["forks"], ["victim"]),
                      "fs.inotify.max_user_instances": (["watches"], ["next"])}


@pytest.mark.long
def test_thrashing_at_a_limit_is_an_alert(stage):
    stage.begin("thrash")
    stage.guest.start(stage.in_scene("""enter slow; echo 100M >memory.high; echo 0 >memory.swap.max
        leakwatch run -- actor begin test_reconnect grow 50 999"""))
    incident = stage.record(lambda incident: len(incident["alerts"]) == 2)["incident"]
    stage.run("echo 1 >/sys/fs/cgroup/slow/cgroup.kill")
    assert "will be throttled for memory" in incident["alerts"][0]["message"]
    assert incident["kind"] == "pressure" and incident["culprits"][0]["test"] == "test_reconnect"


@pytest.mark.long
def test_a_kill_by_earlyoom_is_recognised(stage):
    stage.begin("earlyoom")
    stage.hold(350)
    stage.run(f"""(enter scene; exec {CACHE}/earlyoom/usr/bin/earlyoom -m 10 -s 100 -r 0) &
                  leakwatch run -- {LEAKY_SUITE} 540""")
    record = stage.record(lambda incident: incident["kind"] == "oom_kill")
    assert [victim["killed_by"] for victim in record["incident"]["victims"]] == ["earlyoom"]
    assert culprit_tests(record) == ["test_reconnect"]


@pytest.mark.long
@pytest.mark.parametrize("kernel", ON_BOTH_KERNELS)
def test_a_power_cut_loses_at_most_two_seconds(boot, actor, tmp_path, kernel):
    def boot_with_agent():
        stage = Stage(boot(kernel=kernel, ram_mb=512, swap_mb=1024, disk=tmp_path / "disk"), actor)
        stage.begin("power")
        return stage

    stage = boot_with_agent()
    stage.guest.start(stage.in_scene(f"leakwatch run -- {LEAKY_SUITE} 1200"))
    stage.guest.wait_until(stage.swap_began)
    cut_at = float(stage.guest.run("sleep 3; echo $EPOCHREALTIME").stdout)
    stage.guest.cut_power()

    stage = boot_with_agent()
    record = stage.record(lambda incident: incident["kind"] == "host_down")
    assert culprit_tests(record) == ["test_reconnect"]
    assert record["timeline"][-1]["time"] >= cut_at - 2
    assert [test["finished"] for test in record["tests"]] == [True, False]


@pytest.mark.long
def test_an_incident_outlives_its_host_in_the_shared_store(boot, actor, tmp_path):
    stage = Stage(boot(ram_mb=512, swap_mb=1024, disk=tmp_path / "disk"), actor)
    stage.begin("fleet", "shared_store: /out/shared")
    job = "GITLAB_CI=true CI_JOB_ID=1 CI_PROJECT_PATH=acme/shop"
    stage.guest.start(stage.in_scene(f"{job} leakwatch run -- {LEAKY_SUITE} 1200"))
    shared = stage.guest.out / "shared"
    stage.guest.wait_until(lambda: list(shared.glob("v1/incidents/*/*.json")))
    (path,) = shared.glob("v1/exports/*/*.json.gz")
    first = path.read_bytes()
    stage.guest.wait_until(lambda: path.read_bytes() != first)
    stage.guest.cut_power()
    (tmp_path / "disk").unlink()

    elsewhere = {"LEAKWATCH_SHARED_STORE": shared, "LEAKWATCH_STATE_DIR": tmp_path,
                 "LEAKWATCH_SOCKET": tmp_path / "none"}
    export = subprocess.run([LEAKWATCH, "export", "--shared", "--format", "json"], env=elsewhere, check=True,
                            capture_output=True, text=True)
    record = json.loads(export.stdout)
    assert record["incident"]["host"] == "guest" and "the host may have gone down" in export.stderr
    assert culprit_tests(record) == ["test_reconnect"]
    assert [test["finished"] for test in record["tests"]] == [True, False]
    assert record["timeline"][-1]["time"] > json.loads(gzip.decompress(first))["timeline"][-1]["time"]
    (table,) = shared.glob(f"v1/tables/incidents/*/{record['incident']['id']}.json.gz")
    assert json.loads(gzip.decompress(table.read_bytes()))["repository"] == "acme/shop"
