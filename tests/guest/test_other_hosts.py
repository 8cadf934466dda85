"""Hosts that are set up otherwise: cgroups of version 1, swap on zram, a large tmpfs, a small file table."""

import json
import re

import pytest

from qemu import LEAKWATCH, Guest
from test_memory_pressure import LEAKY_SUITE, MIB, Stage, actor, culprit_tests  # noqa: F401

pytestmark = pytest.mark.long

NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"


class OtherHost(Stage):
    """It has no unified hierarchy, and no swap until a scene asks for zram."""

    def __init__(self, guest, program):
        self.guest = guest
        self.scene = None
        guest.run(f"""mkdir /run/bin /run/scratch; cp {program} /run/bin/actor
            cp {LEAKWATCH} /data; ln -s /data/leakwatch /run/bin/  # where any user can reach it
            mount -t tmpfs -o size=4g scratch /run/scratch
            umount /sys/fs/cgroup; mount -t tmpfs cgroups /sys/fs/cgroup
            for name in memory pids; do
              mkdir /sys/fs/cgroup/$name; mount -t cgroup -o $name cgroup /sys/fs/cgroup/$name
            done""")
        assert "cgroup2" not in guest.run("cat /proc/mounts").stdout

    def begin(self, scene, prepare=""):
        """Clears the scene before away, runs `prepare`, and then starts the agent."""
        self.scene = scene
        self.run(f"""
            for pid in $(cat /run/*.pid); do
              kill $pid; while [ -e /proc/$pid/fd/0 ]; do sleep 0.1; done
            done
            rm -f /run/*.pid /run/scratch/*; swapoff --all; echo 1 >/sys/block/zram0/reset
            echo 100000 >/proc/sys/fs/file-max; echo 1 >/proc/sys/vm/drop_caches
            {prepare}
            leakwatch agent 2>>/out/agent.log & echo $! >/run/agent.pid
            while [ ! -S /run/socket ]; do kill -0 $!; sleep 0.1; done""")

    def watch(self, suite, prepare="", client=""):
        """The job, and its report."""
        report = self.guest.out / "report.json"
        report.unlink(missing_ok=True)
        job = self.run(f"{prepare}\n{client} leakwatch run --json /out/report.json -- {suite}", check=False)
        assert report.exists(), job
        print(job.stderr)
        return job, json.loads(report.read_text())

    def first_alert(self):
        """What it foretells, and the test that it names."""
        alert = self.record(lambda incident: incident["alerts"])["incident"]["alerts"][0]
        return re.search(r" will (swap|run out of memory) |$", alert["message"])[1], alert["test"]


@pytest.fixture(scope="module")
def host(tmp_path_factory, actor):  # noqa: F811
    folder = tmp_path_factory.mktemp("guest")
    with Guest(folder, kernel="6.1-zram", ram_mb=768, swap_mb=0, disk=folder / "disk") as guest:
        yield OtherHost(guest, actor)


def found(report):
    return [(finding["kind"], finding["severity"], finding["tests"]) for finding in report["findings"]]


def limits(report):
    return {finding["subject"]: (finding["tests"], finding["victims"])
            for finding in report["findings"] if finding["kind"] == "limit"}


def zram(size):
    return f"echo {size} >/sys/block/zram0/disksize; mkswap /dev/zram0; swapon /dev/zram0"


def stored_in_zram(text):
    """From a line of mm_stat."""
    return int(text.split()[0])


def test_what_lies_in_zram_is_still_its_tests(host):
    host.begin("zram-accounting", zram("512M"))
    suite = """sh -c 'actor begin frees grow 200 96 pageout free end frees \
        begin keeps grow 200 96 pageout end keeps touch /run/kept await /run/read &
        actor await /run/kept; cat /sys/block/zram0/mm_stat; touch /run/read; wait'"""
    job, report = host.watch(suite)

    assert stored_in_zram(job.stdout) > 64 * MIB
    assert found(report) == [("memory", "leak", ["keeps"])]
    assert 92 * MIB < report["findings"][0]["bytes"] < 100 * MIB
    assert [round(test["peak_bytes"] / (96 * MIB), 1) for test in report["tests"]] == [1, 1]
    assert host.incidents() == []


def test_swapping_to_zram_is_foretold(host):
    host.begin("zram-alert", zram("512M"))
    job, _ = host.watch(f"{LEAKY_SUITE} 760 free end test_reconnect")
    assert job.returncode == 0, "zram made room for more than the memory"
    assert host.first_alert() == ("swap", "test_reconnect")


def test_zram_that_saves_nothing_is_no_room(host):
    host.begin("zram-useless", f"""{zram("512M")}
        actor grow 999 48 scramble pageout touch /run/scratch/out sleep 999 & echo $! >/run/noise.pid
        actor await /run/scratch/out""")
    assert stored_in_zram(host.run("cat /sys/block/zram0/mm_stat").stdout) > 32 * MIB
    host.watch(f"{LEAKY_SUITE} 520 free end test_reconnect")
    assert host.first_alert() == ("run out of memory", "test_reconnect")


@pytest.mark.parametrize("with_swap_mib, fate", [(300, "run out of memory"), (340, "swap")])
def test_a_leak_in_a_cgroup_of_version_1_is_named_and_its_kill_recorded(host, with_swap_mib, fate):
    group = f"job-{with_swap_mib}"
    host.begin(group, zram("512M"))
    limited = f"""enter memory/{group}; echo 300M >memory.limit_in_bytes
        echo {with_swap_mib}M >memory.memsw.limit_in_bytes; enter memory/{group}/step"""
    job, report = host.watch("actor begin tidy grow 200 100 free end tidy", limited)
    assert (job.returncode, found(report), host.incidents()) == (0, [], [])

    job, report = host.watch(f"{LEAKY_SUITE} 400", f"enter memory/{group}/step")
    record = host.record(lambda incident: incident["kind"] == "oom_kill")
    incident = record["incident"]
    assert (job.returncode, report["run"]["verdict"]) == (137, "died")
    assert (incident["scope"], incident["limit_bytes"]) == (f"/{group}", 300 * MIB)
    assert host.first_alert() == (fate, "test_reconnect")
    assert culprit_tests(record) == [victim["test"] for victim in incident["victims"]] == ["test_reconnect"]


def test_pids_max_of_version_1_names_its_holder(host):
    host.begin("pids")
    limited = "enter pids/few; echo 50 >pids.max"
    job, report = host.watch("actor begin forks fork 5 end forks begin victim fork 1 end victim", limited)
    assert limits(report) == {} and "warning" not in job.stderr

    # The agent reads the limit after the refusal, so the suite stays until it has.
    release = "(until grep -q pids.max agent.log; do sleep 0.1; done; touch /run/scratch/told) &"
    suite = "actor begin forks fork 55 end forks begin victim fork 1 end victim await /run/scratch/told"
    job, report = host.watch(suite, f"{release}\n{limited}")
    assert limits(report) == {"pids.max": (["forks"], ["victim"])}


@pytest.mark.parametrize("client", ["", NOBODY, "env LEAKWATCH_SOCKET=/run/none"],
                         ids=["root", "nobody", "no service"])
def test_a_full_file_table_names_its_holder(host, client):
    """The limit does not hold for root, so the suite is another user's."""
    host.begin(f"files-{len(client)}")
    small = "echo $(($(cut -f1 /proc/sys/fs/file-nr) + 500)) >/proc/sys/fs/file-max"
    suite = "actor begin hoards open {} end hoards begin next open 1 end next"
    suite = suite if client == NOBODY else f"{NOBODY} {suite}"
    _, report = host.watch(suite.format(100), small, client)
    assert limits(report) == {}

    _, report = host.watch(suite.format(900), small, client)
    assert limits(report) == {"fs.file-max": (["hoards"], ["next"])}
    assert ("handles", "leak", ["hoards"]) in found(report)


def test_a_test_that_fills_memory_through_tmpfs_is_named(host):
    host.begin("tmpfs")
    suite = "actor begin tidy end tidy begin test_dumps spill /run/scratch/dump grow 25 {} end test_dumps"
    job, report = host.watch(suite.format("100 free"))
    assert "tmpfs" not in [kind for kind, *_ in found(report)] and host.incidents() == []

    job, report = host.watch(suite.format(540), "rm /run/scratch/dump")
    assert host.first_alert() == ("run out of memory", "test_dumps")
    assert "test_dumps is growing" in job.stderr
    assert ("tmpfs", "leak", ["test_dumps"]) in found(report)


def test_tmpfs_that_no_run_fills_is_blamed_on_no_test(host):
    host.begin("tmpfs-outsider")
    host.run("""leakwatch run -- actor begin innocent grow 200 30 touch /run/begun await /run/over &
        actor await /run/begun spill /run/scratch/dump grow 25 510 touch /run/over; wait""")
    assert host.first_alert() == ("run out of memory", None)
    assert "no test or process accounts for it; look at tmpfs" in host.run("leakwatch export").stdout
