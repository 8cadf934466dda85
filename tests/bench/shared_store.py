"""Times `--baseline branch:main` and `runs --shared` with 100,000 stored runs, and counts their requests.

    scripts/install-deps conda
    /usr/bin/python3 tests/bench/shared_store.py [folder] [s3]

All the runs are of one job on main, ten minutes apart, which is the worst case for the baseline's index. Each
has both of its index entries. Only the newest has a report, so reading any other would fail.
"""

import concurrent.futures
import contextlib
import http.client
import json
import re
import select
import socket
import socketserver
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import quote

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in ("", "e2e")]
from ci_hosts import OLD_LEAK, PULL_REQUEST, Hosts  # noqa: E402
from harness import Project  # noqa: E402
from s3_servers import BUCKET, SeaweedFS, variables_for  # noqa: E402

SIZES = (100, 100_000)
ROUNDS = 9
BASELINE_SECONDS = 1
ROWS_SHOWN = 50


class CountingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port):
        self.target, self.reads = port, []
        super().__init__(("127.0.0.1", 0), Relay)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), socket.create_connection(
            ("127.0.0.1", self.server.target)
        ) as server:
            others = {self.request: server, server: self.request}
            for end in others:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select(list(others), [], [])[0][0]).recv(1 << 16):
                if source is self.request:
                    self.server.reads += re.findall(rb"^GET (\S+) HTTP", data)
                others[source].sendall(data)


def older_runs(seed, numbers):
    """The index entries of runs like the one in the folder `seed`."""
    (entry,), (baseline,) = seed.glob("v1/runs/*/*"), seed.glob("v1/baselines/*/runs/*/*")
    run = json.loads(entry.read_text())
    for number in numbers:
        older = {**run, "id": f"{number:010x}", "started_at": run["started_at"] - 600 * number}
        left = 9_999_999_999_999 - round(older["started_at"] * 1000)
        place = f"{left // 10**8:05}/{left % 10**8:08}_{older['id']}"
        yield f"v1/runs/{place}_{entry.name.split('_', 2)[2]}", json.dumps(older).encode()
        index = baseline.parents[1].relative_to(seed)
        yield f"{index}/{place}_{number:010x}_{baseline.name.split('_', 3)[3]}", b"{}\n"


def fill_folder(folder, objects):
    for key, body in objects:
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(body)


def fill_bucket(server, objects, writers=4):
    def write(share):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            for key, body in share:
                path = quote(f"/{BUCKET}/ci/{key}")
                for _ in range(5):  # S3 asks for a 500 to be tried again
                    connection.request("PUT", path, body, server.signed_headers("PUT", path, body))
                    reply = connection.getresponse()
                    answer = reply.read()
                    if reply.status != 500:
                        break
                assert reply.status == 200, (key, answer)

    objects = list(objects)
    with concurrent.futures.ThreadPoolExecutor(writers) as pool:
        list(pool.map(write, [objects[first::writers] for first in range(writers)]))


def measure(action, reads):
    """The median time, and the most reads. A writer's look at the layout's version is left out."""
    times, counts = [], []
    for _ in range(ROUNDS):
        reads.clear()
        start = time.monotonic()
        action()
        times.append(time.monotonic() - start)
        counts.append(len([path for path in reads if b"layout" not in path]))
    return statistics.median(times), max(counts)


def bench(name, hosts, seed, fill, reads):
    def gate():
        done = hosts.run(OLD_LEAK, "--baseline", "branch:main", **PULL_REQUEST)
        assert done.returncode == 0 and "from the shared store" in done.stderr, done.stderr

    def table():
        assert hosts.call("runs", "--shared").stdout.count("acme/shop") == ROWS_SHOWN

    fill((str(path.relative_to(seed)), path.read_bytes()) for path in seed.rglob("*") if path.is_file())
    figures = []
    for stored, size in zip((1, *SIZES), SIZES):
        fill(older_runs(seed, range(stored, size)))
        figures.append((*measure(gate, reads), *measure(table, reads)))
        gate_seconds, gate_reads, table_seconds, table_reads = figures[-1]
        counted = f" ({gate_reads} and {table_reads} reads)" if gate_reads else ""
        print(
            f"{name:<7} {size:>7,} runs: a whole gated run {gate_seconds:.3f} s, "
            f"runs --shared {table_seconds:.3f} s{counted}",
            flush=True,
        )
    return gate_seconds < BASELINE_SECONDS and gate_reads == figures[0][1] and table_reads <= ROWS_SHOWN + 1


def main(base, stores):
    hosts = Hosts(Project(base))
    seed = base / "seed"
    hosts.run(OLD_LEAK, LEAKWATCH_SHARED_STORE=str(seed))
    alone, _ = measure(lambda: hosts.run(OLD_LEAK, LEAKWATCH_SHARED_STORE=""), [])
    print(f"The same run with no shared store takes {alone:.3f} s. Each figure is the median of {ROUNDS}.")
    met = True
    if "folder" in stores:
        met &= bench("folder", hosts, seed, lambda objects: fill_folder(hosts.folder, objects), [])
    if "s3" in stores:
        with SeaweedFS(base / "seaweed") as server, CountingProxy(server.port) as proxy:
            hosts.variables = variables_for(proxy.server_address[1])
            met &= bench("S3", hosts, seed, lambda objects: fill_bucket(server, objects), proxy.reads)
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch), sys.argv[1:] or ["folder", "s3"]) else "A target was missed.")
