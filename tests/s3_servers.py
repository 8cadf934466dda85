"""S3 servers on loopback: a real one, and one that misbehaves on request."""
import contextlib
import datetime
import hashlib
import hmac
import http.server
import json
import os
import re
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

CACHE = Path(os.environ.get("LEAKWATCH_TEST_CACHE", Path.home() / ".cache/leakwatch-tests"))
BUCKET = "builds"
KEY_ID = "MADEUPKEYFORTESTS001"
SECRET = "made/up+secret0for0the0tests0of0leakwatch"
TOKEN = "made/up+session=token0for0the0tests"


def variables_for(port, prefix="ci"):
    return {
        "LEAKWATCH_SHARED_STORE": f"s3://{BUCKET}/{prefix}",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "no_proxy": "*",
    }


def signature_of(method, url, headers, region):
    """Signature Version 4, as S3's reference gives it. `headers` are those to sign, in lower case."""
    parts = urlsplit(url)
    query = sorted(
        (quote(name, safe=""), quote(value, safe="")) for name, value in parse_qsl(parts.query, True)
    )
    request = "\n".join(
        [
            method,
            quote(unquote(parts.path)),
            "&".join(map("=".join, query)),
            "".join(f"{name}:{headers[name]}\n" for name in sorted(headers)),
            ";".join(sorted(headers)),
            headers["x-amz-content-sha256"],
        ]
    )
    scope = [headers["x-amz-date"][:8], region, "s3", "aws4_request"]
    text = [
        "AWS4-HMAC-SHA256",
        headers["x-amz-date"],
        "/".join(scope),
        hashlib.sha256(request.encode()).hexdigest(),
    ]
    key = f"AWS4{SECRET}".encode()
    for piece in [*scope, "\n".join(text)]:
        key = hmac.digest(key, piece.encode(), "sha256")
    return key.hex()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


class SeaweedFS:
    """It keeps its data and its ports when it is stopped and started again."""

    def __init__(self, folder):
        self._folder = Path(folder)
        (self._folder / "data").mkdir(parents=True)
        identity = {
            "name": "ci",
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
            "actions": ["Admin"],
        }
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [
            f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        self._ports = dict(zip(names, free_ports(len(names))))
        self.port = self._ports["s3.port"]

    def start(self):
        with (self._folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [
                    "setpriv",
                    "--pdeathsig",
                    "KILL",
                    CACHE / "seaweedfs/bin/weed",
                    "server",
                    "-dir=data",
                    "-s3",
                    "-s3.config=s3.json",
                    "-ip=127.0.0.1",
                    "-ip.bind=127.0.0.1",
                    "-master.telemetry=false",
                    "-s3.port.iceberg=0",
                    "-master.volumeSizeLimitMB=1024",
                    "-volume.max=32",
                    "-volume.minFreeSpace=0",
                    "-filer.localSocket=filer.sock",
                    "-s3.localSocket=s3.sock",
                    *(f"-{name}={port}" for name, port in self._ports.items()),
                ],
                cwd=self._folder,
                stdout=log,
                stderr=log,
                env={"PATH": os.environ["PATH"], "HOME": str(self._folder)},
            )
        deadline = time.monotonic() + 120
        while not self._takes_objects():
            assert self.process.poll() is None and time.monotonic() < deadline, (
                self._folder / "log"
            ).read_text()
            time.sleep(0.2)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def signed_headers(self, method, path, body):
        headers = {
            "host": f"127.0.0.1:{self.port}",
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": datetime.datetime.now(datetime.timezone.utc).strftime("%Y%m%dT%H%M%SZ"),
        }
        scope = f"{headers['x-amz-date'][:8]}/us-east-1/s3/aws4_request"
        signature = signature_of(method, path, headers, "us-east-1")
        return {
            **headers,
            "content-type": "application/octet-stream",
            "authorization": (
                f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, "
                f"SignedHeaders={';'.join(sorted(headers))}, Signature={signature}"
            ),
        }

    def request(self, method, key, body=b""):
        path = quote(f"/{BUCKET}/{key}".rstrip("/"))
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{path}",
            body or None,
            self.signed_headers(method, path, body),
            method=method,
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return reply.read()

    def _takes_objects(self):
        with contextlib.suppress(OSError):
            with contextlib.suppress(urllib.error.HTTPError):  # it has the bucket already
                self.request("PUT", "")
            for key in ("first", "ready"):  # a new server takes one object, and then none for some seconds
                self.request("PUT", key, b"yes")
            return True
        return False


class MoodyS3(http.server.ThreadingHTTPServer):
    """Checks each signature and session token, and keeps objects in memory. `mood` makes it misbehave."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), MoodyHandler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.objects, self.requests = {}, []
        self.mood, self.region, self.page_size = "good", "us-east-1", 1000
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def variables(self):
        return {**variables_for(self.port), "AWS_SESSION_TOKEN": TOKEN}

    def handle_error(self, request, client_address):
        """A client may hang up at any time."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class MoodyHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status, code, headers=()):
        """As S3 does, it quotes the request."""
        self.reply(
            status,
            f"<Error><Code>{code}</Code><Message>{escape(str(self.headers))}</Message></Error>".encode(),
            headers,
        )

    def is_signed(self, body):
        fields = re.fullmatch(
            rf"AWS4-HMAC-SHA256 Credential={KEY_ID}/\d+/{self.server.region}/s3/aws4_request, "
            r"SignedHeaders=(\S+), Signature=(\w+)",
            self.headers.get("Authorization", ""),
        )
        signed = {name: self.headers[name] for name in fields[1].split(";")} if fields else {}
        return (
            signed.get("x-amz-security-token") == TOKEN
            and "host" in signed
            and signed.get("x-amz-content-sha256") == hashlib.sha256(body).hexdigest()
            and fields[2] == signature_of(self.command, self.path, signed, self.server.region)
        )

    def listing(self, query):
        after = bytes.fromhex(query.get("continuation-token", "").strip("+/=")).decode() or query.get(
            "start-after", ""
        )
        keys = sorted(
            key for key in list(self.server.objects) if key.startswith(query["prefix"]) and key > after
        )
        page = keys[: min(int(query["max-keys"]), self.server.page_size)]
        more = ""
        if page != keys:
            token = f"+/{page[-1].encode().hex()}="
            more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
        contents = "".join(f"<Contents><Key>{escape(key)}</Key></Contents>" for key in page)
        return f"<ListBucketResult>{more}{contents}</ListBucketResult>".encode()

    def do_PUT(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = unquote(url.path).removeprefix(f"/{BUCKET}").lstrip("/")
        is_first_try = (self.command, self.path) not in server.requests
        server.requests.append((self.command, self.path))
        if server.mood == "silent":
            server.closing.wait()
        elif server.mood == "busy" or (server.mood == "flaky" and is_first_try):
            self.refuse(503, "SlowDown")
        elif f"/{server.region}/" not in self.headers.get("Authorization", f"/{server.region}/"):
            self.refuse(400, "AuthorizationHeaderMalformed", [("x-amz-bucket-region", server.region)])
        elif server.mood == "refusing" or not self.is_signed(body):
            self.refuse(403, "AccessDenied")
        elif self.command == "PUT":
            server.objects[key] = body
            self.reply(200)
        elif server.mood == "write-only":
            self.refuse(403, "AccessDenied")
        elif not key:
            self.reply(200, self.listing(dict(parse_qsl(url.query))))
        elif key in server.objects:
            self.reply(200, server.objects[key])
        else:
            self.refuse(404, "NoSuchKey")

    do_GET = do_PUT
