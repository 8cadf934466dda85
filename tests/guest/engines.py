"""A guest in which Docker and Podman run, with one image that is built here: `tiny`.

    with EngineGuest(folder) as guest:
        guest.start_docker()
        report = guest.watch("name", "begin a; docker run -d tiny sleep 99; end a")

`tiny` has busybox and the actor. With $USR it also has the host's programs.
"""
import json
import shutil
import subprocess

from qemu import CACHE, HERE, LEAKWATCH, SOURCE, Guest

# The shell's own process marks its tests: `test -r` is the system call that a marker needs.
PRELUDE = """
begin() { test -r "/dev/null/leakwatch/1/begin/$1" || :; }
end() { test -r "/dev/null/leakwatch/1/end/$1" || :; }
job() { export GITHUB_ACTIONS=true GITHUB_RUN_ID=$1; }
as() { setpriv --reuid "$1" --regid "$1" --groups "${2/-/$1}" env HOME=/tmp/$1 "${@:3}"; }
export PATH=/run/bin:$PATH LEAKWATCH_STATE_DIR=/data/store PYTHONDONTWRITEBYTECODE=1
export USR='-v /usr:/usr:ro' ENGINE_GROUP=999
"""


def build_image(folder):
    tree = folder / "image"
    for name in ("busybox", "etc", "usr", "run", "tmp", "var/tmp"):
        (tree / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (tree / name).symlink_to(f"usr/{name}")
    (tree / "var/run").symlink_to("/run")
    for name in ("tmp", "var/tmp"):
        (tree / name).chmod(0o1777)
    shutil.copy("/bin/busybox", tree / "busybox")
    for applet in ("sh", "sleep", "nc", "tail", "head", "cat", "touch"):
        (tree / "busybox" / applet).symlink_to("busybox")
    shutil.copy("/etc/ld.so.cache", tree / "etc")
    subprocess.run(["cc", "-O2", "-static", HERE / "actor.c", "-o", tree / "busybox/actor"], check=True)
    subprocess.run(["tar", "-C", tree, "-cf", folder / "tiny.tar", "."], check=True)
    shutil.rmtree(tree)


class EngineGuest(Guest):
    def __init__(self, folder, kernel="6.12", systemd=False):
        subprocess.run([SOURCE / "scripts/fetch-container-engines"], check=True)
        super().__init__(folder / "guest", kernel=f"{kernel}-bridge", ram_mb=1280, swap_mb=0,
                         disk=folder / "disk", systemd=systemd)
        build_image(self.out)
        (self.out / "prelude").write_text(PRELUDE)
        # An engine's overlays cannot lie on the guest's root, which is an overlay itself.
        self.run(f"""
            cd {CACHE}/container-engines; cp -rsf "$PWD"/usr "$PWD"/etc /; cp -rsf "$PWD"/lib /usr
            mkdir -p /run/bin /data/{{docker,containers}} /var/lib/{{docker,containers}}
            mount --bind /data/docker /var/lib/docker; mount --bind /data/containers /var/lib/containers
            cp {LEAKWATCH} /run/bin/leakwatch; ln -s {CACHE}/compose/bin/docker-compose /run/bin
            echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control""")

    def shell(self, script, **options):
        return self.run(f". /out/prelude\n{script}", **options)

    def start_docker(self, driver="cgroupfs"):
        self.shell(f"""
            # dockerd would start this itself, but gives up on an emulated one.
            echo 'disabled_plugins = ["cri", "btrfs", "zfs", "aufs", "devmapper"]' >/run/containerd.toml
            containerd --config /run/containerd.toml &>containerd.log &
            until grep -qs 'successfully booted' containerd.log; do kill -0 $!; sleep 0.5; done
            dockerd --containerd /run/containerd/containerd.sock --group $ENGINE_GROUP --iptables=false \\
                --storage-driver overlay2 --exec-opt native.cgroupdriver={driver} &>dockerd.log &
            echo $! >/run/dockerd-pid
            until grep -qs 'API listen on' dockerd.log; do kill -0 $!; sleep 0.5; done
            docker import -c 'ENV PATH=/usr/bin:/busybox' tiny.tar tiny""")

    def start_service(self, settings="{}"):
        (self.out / "settings.yaml").write_text(settings)
        self.shell("""
            leakwatch agent --config settings.yaml 2>agent.log &
            echo $! >/run/agent-pid
            until [ -S /run/leakwatch/agent.sock ]; do kill -0 $!; sleep 0.2; done""")

    def stop_service(self):
        self.shell("kill $(</run/agent-pid); while [ -S /run/leakwatch/agent.sock ]; do sleep 0.2; done")

    def watch(self, name, suite, flags="", before="", timeout=600):
        """The report of a shell script under `leakwatch run`. It is recorded as NAME.recording."""
        (self.out / f"{name}.sh").write_text(f". /out/prelude\n{suite}")
        job = self.shell(f"""{before}
            leakwatch run --no-github --no-inject --json {name}.json --record {name}.recording {flags} \\
                -- bash -e {name}.sh""", check=False, timeout=timeout)
        assert (self.out / f"{name}.json").exists(), str(job)
        return json.loads((self.out / f"{name}.json").read_text()) | {"job": job}

    def ask(self, script):
        return json.loads(self.shell(script).stdout)


def starters(report):
    return {container["name"]: container["test"] for container in report["containers"]}


def findings(report, kind, severity=None):
    return [each for each in report["findings"]
            if each["kind"] == kind and severity in (None, each["severity"])]


def blamed(report, kind, severity):
    return {test for finding in findings(report, kind, severity) for test in finding["tests"]}


def row_of_test(report, name):
    return next(test for test in report["tests"] if test["name"] == name)
