"""The probes that hear runners: output lines, test threads and variables."""
import json
import os
import subprocess

import pytest

from qemu import CACHE, LEAKWATCH

SUITE = """
#[test]
fn a_long_name_that_forgets() {
    std::mem::forget((0..25).map(|_| std::fs::File::open("/dev/null")).collect::<Vec<_>>());
}
#[test]
fn a_long_name_that_is_tidy() {}
"""


@pytest.mark.conda
def test_rust_threads_and_a_bazel_target(shared_guest):
    guest = shared_guest
    subprocess.run(["rustc", "--test", "-Cstrip=debuginfo", "-o", guest.out / "rust-suite", "-"], input=SUITE,
                   text=True, check=True, env=dict(os.environ, PATH=f"{os.environ['PATH']}:{CACHE}/rust/bin"))
    job = guest.run(f"LEAKWATCH_BPF_LOG=1 {LEAKWATCH} run --no-inject --json /out/runners.json -- "
                    "sh -c './rust-suite --test-threads=2; TEST_TARGET=//a:b /bin/true'", check=False)
    assert job.returncode == 0, str(job)[-3000:]
    report = json.loads((guest.out / "runners.json").read_text())
    assert {test["name"]: test["handles_left"] for test in report["tests"]} == {
        "a_long_name_that_forgets": 25, "a_long_name_that_is_tidy": 0, "//a:b": 0}
    assert report["run"]["verdict"] == "leaks"
