"""node:test, Jest, Vitest and Mocha."""
import re

import pytest

from runner_suites import NODE_MODULES, kept_mib, leaks, names, views, watch_twins

SUITE = """
const held = (globalThis.held = []);
let fixture;
describe("api", () => {
  afterAll(() => fs.closeSync(fixture));
  it("churns", () => { Array.from({ length: 2e6 }, (_, n) => ({ n })); });
  it("opens a fixture", async () => { fixture = fs.openSync("/dev/zero"); await fs.promises.stat("."); });
  it("caches", () => { if (process.env.LEAK) held.push(Buffer.alloc(150 << 20, 1)); });
  it("forgets", () => { for (let n = 0; process.env.LEAK && n < 25; n++) fs.openSync("/dev/null"); });
  it("fails", () => { throw new Error("planted"); });
});
"""
FS = 'const fs = require("fs");\n'
NODE_TEST = FS + 'const { describe, it, after: afterAll } = require("node:test");'
RUNNERS = {
    "node:test": (["node", "--test", "--test-reporter=tap"], NODE_TEST),
    "Jest": ([NODE_MODULES / ".bin/jest", "--json", "--testTimeout=60000", "--transform={}"], FS),
    "Vitest": ([NODE_MODULES / ".bin/vitest", "run", "--globals", "--reporter=tap", "--testTimeout=60000"],
               'import fs from "fs";'),
    "Mocha": ([NODE_MODULES / ".bin/mocha", "--reporter=tap", "--timeout=0", "api.test.js"],
              FS + "const afterAll = after;"),
}


def outcomes(output):
    found = re.findall(r'(?:not )?ok \d+[ -]+[a-z .]+|"status":"\w+"', output)
    assert len(found) >= 5
    return found


def write_suite(project, source):
    project.write("package.json", "{}")
    project.write("api.test.js", source)


@pytest.mark.matrix
@pytest.mark.parametrize("runner", RUNNERS)
def test_each_test_is_named(project, runner):
    command, preamble = RUNNERS[runner]
    write_suite(project, preamble + SUITE)
    run = watch_twins(project, *command, results=outcomes)
    assert leaks(run) == {"memory": {"api.test.js > api > caches"},
                          "handles": {"api.test.js > api > forgets"}}
    assert views(run) == {runner: "test"}
    assert [test["outcome"] for test in run.tests] == ["passed"] * 4 + ["failed"]
    assert 145 < kept_mib(run, "caches") < 155
    assert kept_mib(run, "churns") < 5


@pytest.mark.parametrize("runner, resolution", [("node:test", "file"), ("Mocha", "process")])
def test_without_injection_the_view_is_coarser(project, runner, resolution):
    command, preamble = RUNNERS[runner]
    write_suite(project, preamble + SUITE)
    run = project.watch(*command, flags=["--no-inject"])
    assert (len(run.tests), views(run)) == (1, {runner: resolution})
    assert "leakwatch env" in project.leakwatch("report").stdout


def test_concurrent_tests_are_not_guessed_at(project):
    write_suite(project, NODE_TEST + """
        const nap = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
        const leak = nap(0).then(() => () => { for (let n = 0; n < 25; n++) fs.openSync("/dev/null"); });
        let start, finish;
        const started = new Promise((resolve) => (start = resolve));
        const finished = new Promise((resolve) => (finish = resolve));
        describe("both", { concurrency: 2 }, () => {
          it("leaks", async () => { await started; (await leak)(); finish(); });
          it("waits", async () => { start(); await finished; });
        });
        """)
    (finding,) = (run := project.watch("node", "--test")).findings()
    assert finding["one_of"] and sorted(finding["tests"]) == names(run)


def test_a_tests_own_child_is_left_alone(project):
    write_suite(project, NODE_TEST + """
        it("reads a child", () => require("assert").equal(
          require("child_process").execFileSync(process.execPath, ["-p", "require('node:test') && 1"]),
          "1\\n"));
        """)
    run = project.watch("node", "--test")
    assert (run.status, names(run)) == (0, ["api.test.js > reads a child"])


def test_the_heap_limit_is_no_kernel_kill(project):
    write_suite(project, NODE_TEST + 'it("fills", () => { for (const all = []; ; ) all.push({ all }); });')
    project.env["NODE_OPTIONS"] = "--max-old-space-size=32"
    (death,) = project.watch("node", "--test").findings("death", "fatal")
    assert death["tests"] == ["api.test.js > fills"]
    assert "ran out of heap at its own limit" in death["what"]
