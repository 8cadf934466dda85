"""Scenes with a real Docker engine. The long tests check them, and record_scenes.py records them."""

COMPOSE_FILE = """
services:
  queue: {image: tiny, command: sleep 999, network_mode: none}
"""


def started(guest):
    """Each way to start a container, beside a bystander's that starts at the same moment."""
    (guest.out / "compose.yaml").write_text(COMPOSE_FILE)
    before = """
        docker create --network none --name by-name tiny sleep 999
        docker run -d --network none --stop-timeout 0 --name restarted tiny sleep 999
        (until [ -e /run/now ]; do sleep 0.1; done
         docker run -d --network none --name bystander tiny sleep 999) &"""
    return guest.watch("containers-started", before=before, suite="""
        docker run -d --network none --name collected tiny sleep 999
        begin by_cli; touch /run/now
        docker run -d --network none --name by-cli -e PASSWORD tiny sleep 999
        end by_cli
        begin by_name; docker start by-name; end by_name
        begin by_compose; docker-compose -p shop up -d; end by_compose
        begin puts_back; docker stop restarted; docker start restarted; end puts_back
        begin heavy; docker run --rm --network none --name heavy tiny actor grow 50 100 sleep 2; end heavy""")


def reaped(guest):
    """A container with the engine's socket removes another, some seconds after the run."""
    return guest.watch("containers-reaped", suite="""
        begin uses_reaper
        docker run -d --network none --name doomed tiny sleep 999
        docker run -d --rm --network none --name reaper $USR -v /out:/out -v /run/docker.sock:/docker.sock \\
            tiny sh -c 'actor await /out/reap sleep 6
                        curl -s --unix-socket /docker.sock -X DELETE d/containers/doomed?force=1'
        end uses_reaper; touch /out/reap""")


def killed(guest):
    """A test fills a service that a runner started, which it knows only by a published port."""
    before = """
        docker run -d --name orders-db -p 127.0.0.1:7000:7000 --memory 24m \\
            tiny nc -ll -p 7000 -e tail -c 99999999
        sleep 2"""
    return guest.watch("containers-killed", before=before, suite="""
        begin idle; sleep 3; end idle
        begin bulk_load
        head -c 60M /dev/urandom >/dev/tcp/127.0.0.1/7000 || sleep 1
        end bulk_load; exit 1""")


SCENES = {"containers-started": started, "containers-killed": killed}
