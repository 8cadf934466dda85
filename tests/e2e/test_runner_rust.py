"""cargo test and cargo-nextest."""
import re

import pytest

from harness import MIB
from runner_suites import (LEAVE_SERVERS, found_by_service, kept_mib, leaks, names, succeed, views,
                           watch_twins, with_rust)

pytestmark = pytest.mark.conda

SUITE = """
#[cfg(test)]
mod connection_pool {
    use std::{env, fs::File, mem::forget, process::Command, thread, time::Duration};

    fn acquire() -> (Vec<u8>, Vec<File>) {
        let buffer = vec![1; 150 << 20];
        let files = thread::spawn(|| (0..25).map(|_| File::open("/dev/null").unwrap()).collect());
        thread::sleep(Duration::from_millis(200));
        (buffer, files.join().unwrap())
    }

    #[test]
    fn drops_everything() {
        acquire();
    }

    #[test]
    fn forgets_everything() {
        let held = acquire();
        if env::var("LEAK").is_ok() {
            forget(held);
        }
    }

    #[test]
    fn starts_servers() {
        Command::new("sh").args(["-c", r#"%s"#]).status().unwrap();
    }
}
""" % LEAVE_SERVERS
TESTS = [f"connection_pool::{name}" for name in ("drops_everything", "forgets_everything", "starts_servers")]
PLANTED = {"memory": {TESTS[1]}, "handles": {TESTS[1]}, "processes": {TESTS[2]}}


@pytest.fixture
def crate(project):
    with_rust(project)
    project.write("Cargo.toml",
                  '[package]\nname = "pool"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false')
    project.write("src/lib.rs", SUITE)
    succeed(project, "cargo", "test", "--offline", "--no-run")
    return project


def outcomes(output):
    return sorted(re.findall(r"test (\S+) \.\.\. (\w+)", output))


@pytest.mark.parametrize("threads", [1, 3])
def test_cargo_test(crate, threads):
    run = watch_twins(crate, "cargo", "test", "--offline", "--", f"--test-threads={threads}",
                      results=outcomes, flags=["--no-inject"])
    assert (sorted(names(run)), leaks(run), views(run)) == (TESTS, PLANTED, {"cargo test": "test"})
    assert not any(finding["one_of"] for finding in run.findings())
    assert {test["package"] for test in run.tests} == {"pool"}
    assert 130 < kept_mib(run, "forgets_everything") < 170


def test_nextest_sees_peaks_and_what_outlives_a_process(crate):
    run = watch_twins(crate, "cargo", "nextest", "run", "--offline", flags=["--no-inject"])
    assert (sorted(names(run)), views(run)) == (TESTS, {"cargo-nextest": "test"})
    assert leaks(run) == {"processes": {TESTS[2]}}
    assert {test["package"] for test in run.tests} == {"pool"}
    assert 148 < run.test("drops_everything")["peak_bytes"] / MIB < 160


def test_the_service_finds_cargo_test(crate):
    crate.start_agent()
    assert leaks(found_by_service(crate, "cargo", "test", "--offline")) == PLANTED
