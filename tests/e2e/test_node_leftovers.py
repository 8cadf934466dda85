"""What only Node's adapter knows: timers, JavaScript frames, holders and repeats."""
import re

import pytest

from runner_suites import NODE_MODULES, leaks, names, places, views, watch_twins

LIBRARY = """
const fs = require("fs"), net = require("net");
const thumbs = new Map();
let table;
exports.poll = function poll() { return setInterval(() => {}, 50); };
exports.retry = function retry(ms) { return setTimeout(() => {}, ms); };
exports.sink = function sink() { return fs.createWriteStream("sink.log"); };
exports.serve = function serve() { return net.createServer().listen(0, "127.0.0.1"); };
exports.fill = function fill() { thumbs.set(thumbs.size, new Array(400000).fill(0.5)); };
exports.lazy = () => (table ??= fs.openSync("/dev/zero"));
exports.loop = async function loop() { for (;;) await exports.nap(5); };
exports.nap = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
"""
PREAMBLE = """
const { once } = require("events"), fs = require("fs"), lib = require("./lib.js");
const it = globalThis.it ?? require("node:test");
"""
BIN = NODE_MODULES / ".bin"
RUNNERS = {
    "node:test": ["node", "--test", "--test-force-exit", "api.test.js"],
    "Jest": [BIN / "jest", "--forceExit", "--testTimeout=60000"],
    "Mocha": [BIN / "mocha", "--exit", "--timeout=0", "api.test.js"],
    "Vitest": [BIN / "vitest", "run", "--globals", "--testTimeout=60000"],
}


def write_suite(project, source):
    project.write("package.json", "{}")
    project.write("lib.js", LIBRARY)
    project.write("api.test.js", PREAMBLE + source)


def by_test(run):
    return {finding["tests"][0].split(" > ")[-1]: finding for finding in run.findings(severity=None)}


@pytest.mark.matrix
@pytest.mark.parametrize("runner", ["node:test", "Jest"])
def test_what_is_left_has_its_line(project, runner):
    write_suite(project, """
        let shared;
        it("loops", () => { lib.loop(); });
        it("polls", () => { lib.poll(); });
        it("retries", () => { lib.retry(600000); });
        it("sinks", async () => { await once(lib.sink(), "open"); });
        it("serves", async () => { await once(lib.serve(), "listening"); });
        it("shares", () => { shared = lib.poll(); });
        it("tidies", async () => {
          clearInterval(shared);
          clearInterval(lib.poll());
          for (let n = 0; n < 8; n++) await lib.nap(20);
          lib.retry(600000).unref();
          lib.retry(300);
        });""")
    found = by_test(project.watch(*RUNNERS[runner]))
    lines = {test: (finding["kind"], places(finding)[0].split()[-1]) for test, finding in found.items()}
    assert lines == {
        "loops": ("tasks", "lib.js:11"), "polls": ("tasks", "lib.js:4"), "retries": ("tasks", "lib.js:5"),
        "sinks": ("handles", "lib.js:6"), "serves": ("handles", "lib.js:7")}


@pytest.mark.long
def test_kept_memory_has_its_line_and_its_holder(project):
    write_suite(project, 'for (let n = 0; n < 12; n++) it(`fills ${n}`, () => lib.fill());')
    run = project.watch(*RUNNERS["node:test"], env=dict(project.env, LEAKWATCH_HELD_BY="1"))
    (finding,) = run.findings("memory")
    assert places(finding)[0] == "fill lib.js:8"
    assert "lib.js > thumbs" in finding["held_by"]


@pytest.mark.matrix
@pytest.mark.parametrize("runner", RUNNERS)
def test_repeats_tell_a_leak_from_a_singleton(project, runner):
    write_suite(project, """
        it("looks up", () => { lib.lazy(); });
        it("forgets", () => { fs.openSync("/dev/full"); });
        it("polls", () => { lib.poll(); });
        it("fills", () => { lib.fill(); });
        it("adds", () => { fs.appendFileSync("runs", "x"); });""")
    run = project.watch(*RUNNERS[runner], flags=["--confirm"])
    assert leaks(run) == {"handles": {"api.test.js > forgets"}, "tasks": {"api.test.js > polls"},
                          "memory": {"api.test.js > fills"}}
    assert (run.status, len(run.tests), (project.path / "runs").read_text()) == (0, 5, "x")


def test_a_large_leak_is_not_repeated(project):
    write_suite(project, """
        it("hoards", () => { lib.kept = Buffer.alloc(150 << 20, 1); fs.appendFileSync("n", "x"); });""")
    (finding,) = project.watch(*RUNNERS["node:test"], flags=["--confirm"]).findings("memory")
    assert finding["confirmed"] is None and (project.path / "n").read_text() == "x"


@pytest.mark.parametrize("runner", ["Jest", "Mocha"])
def test_a_socket_that_is_closing_at_the_end_was_not_left(project, runner):
    write_suite(project, """
        it("talks", async () => {
          const server = lib.serve();
          await once(server, "listening");
          const client = require("net").connect(server.address().port, "127.0.0.1");
          const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "connect")]);
          accepted.destroy();
          server.close();
        });""")
    assert project.watch(*RUNNERS[runner]).findings(severity=None) == []


@pytest.mark.long
def test_growth_between_jests_files_is_a_slope(project):
    project.write("package.json", "{}")
    for n in range(12):
        project.write(f"{n}.test.js", '(require("os").kept ??= []).push(new Array(1e6).fill(0.5));'
                                      'it("adds", () => {});')
    (finding,) = project.watch(*RUNNERS["Jest"], "--runInBand", "--transform={}").findings("slope", None)
    assert finding["tests"] == [] and finding["bytes"] > 70 << 20


def without_times(text):
    """V8 names an Immediate's callback by what it is when the stack is first read."""
    return re.sub(r" ?\(?[\d.]+ ?ms\)?|duration_ms:? [\d.]+|Immediate\.\S+", "", text)


@pytest.mark.parametrize("runner", ["node:test", "Mocha"])
def test_output_is_the_same_watched(project, runner):
    write_suite(project, """
        it("misses a file", () => { fs.openSync("/missing"); });
        it("asks for too much", () => { Buffer.alloc(-1); });
        it("throws from a timer", (...all) => new Promise((_, no) => setTimeout(() => no(Error("late")))));
        it("prints", () => console.log(require("util").inspect(Promise.resolve(1)).replace(/\\d+/g, "N")));
        it("drops a FileHandle", async () => { await fs.promises.open("lib.js"); });
        it("keeps a little", async () => { await lib.nap(1); lib.fill(); });""")
    flags = ["--no-concurrent-marking", "--min-semi-space-size=64"]  # so that Node itself collects nothing
    command = [*RUNNERS[runner], "--full-trace"] if runner == "Mocha" else ["api.test.js"]
    watched, unwatched = project.watch("node", *flags, *command), project.call("node", *flags, *command)
    assert (watched.status, without_times(watched.stdout)) == (unwatched.returncode,
                                                               without_times(unwatched.stdout))
    assert "/missing" in watched.stdout and "garbage collection" not in watched.stderr


@pytest.mark.matrix
@pytest.mark.parametrize("runner", ["tap", "tape"])
def test_tap(project, runner):
    (project.path / "node_modules").symlink_to(NODE_MODULES)
    project.write("api.test.js", f'const {{ test }} = require("{runner}"), fs = require("fs");' + """
        test("api", (t) => {
          t.test("forgets", async () => {
            for (let n = 0; process.env.LEAK && n < 25; n++) fs.openSync("/dev/zero");
          });
          t.test("tidies", async (t) => {
            const fd = fs.openSync("/dev/full");
            t.teardown(() => fs.closeSync(fd));
          });
          t.end();
        });
        test("fails", async (t) => t.equal(1, 2));""")
    run = watch_twins(project, "node", "api.test.js")
    assert leaks(run) == {"handles": {"api.test.js > api > forgets"}}
    assert (views(run), len(names(run)), run.test("fails")["outcome"]) == ({runner: "test"}, 4, "failed")


@pytest.mark.long
def test_the_permission_model_still_starts(project):
    flag = "--permission" if " --permission" in project.call("node", "--help").stdout else \
        "--experimental-permission"
    confined = ["node", flag, f"--allow-fs-read={project.write('hello.js', 'console.log(1)')}", "hello.js"]
    assert project.watch(*confined).stdout == "1\n"

    write_suite(project, f"""
        const {{ execFile, execFileSync }} = require("child_process"), [node, ...words] = {confined};
        it("waits", () => {{ execFileSync(node, words); }});
        it("calls", () => require("util").promisify(execFile)(node, words));""")
    run = project.watch(*RUNNERS["node:test"])
    assert (run.status, len(run.tests)) == (0, 2)

    write_suite(project, 'it("reads", () => { fs.readFileSync("lib.js"); });')
    assert names(project.watch("node", flag, "--allow-fs-read=*", "api.test.js")) == ["api.test.js > reads"]
