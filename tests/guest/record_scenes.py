#!/usr/bin/python3
"""Records, in a guest, the runs that tests/unit/recording replays.

    tests/guest/record_scenes.py FOLDER
"""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import container_scenes
from engines import EngineGuest
from qemu import HERE, LEAKWATCH, Guest

SCENES = {
    "oom-kill": ("echo 100M >memory.max; echo 0 >memory.swap.max", "",
                 "begin tidy grow 200 20 free end tidy begin test_reconnect open 7 grow 100 999"),
    "pids-max": ("echo 30 >pids.max", "", "begin forks fork 34 end forks begin victim fork 1 end victim"),
    "inotify": ("echo 20 >/proc/sys/fs/inotify/max_user_instances", "",
                "begin watches inotify 20 end watches begin next inotify 1 end next"),
    "ceiling": ("echo 300M >memory.max", "--max-memory 60M",
                "begin holder grow 200 50 end holder begin last grow 20 15 sleep 9"),
}


def record_limits():
    with tempfile.TemporaryDirectory() as folder, Guest(Path(folder) / "guest") as guest:
        subprocess.run(["cc", "-O2", "-static", HERE / "actor.c", "-o", guest.out / "actor"], check=True)
        guest.run(f"""mkdir /run/bin; cp actor {LEAKWATCH} /run/bin
                      echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
                      /run/bin/leakwatch agent 2>agent.log &
                      while [ ! -S /run/leakwatch/agent.sock ]; do kill -0 $!; sleep 0.1; done""")
        for name, (limit, flags, script) in SCENES.items():
            print(guest.run(f"""export PATH=/run/bin:$PATH
                mkdir /sys/fs/cgroup/{name}; cd /sys/fs/cgroup/{name}; echo $$ >cgroup.procs; {limit}
                leakwatch run --no-inject --record /out/{name} {flags} -- actor {script} || true""").stderr)
            shutil.copy(guest.out / name, Path(sys.argv[1]) / f"{name}.recording")


def record_containers():
    with tempfile.TemporaryDirectory() as folder, EngineGuest(Path(folder)) as guest:
        guest.start_docker()
        guest.start_service()
        for name, scene in container_scenes.SCENES.items():
            print(scene(guest)["job"].stderr)
            shutil.copy(guest.out / f"{name}.recording", sys.argv[1])


if __name__ == "__main__":
    record_limits()
    record_containers()
