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


GENERIC_SUITE = """
    use std::{env, fs::File, mem::forget};

    struct Pool<T>(Vec<T>, Vec<File>);

    impl<T: Clone> Pool<T> {
        fn grow(&mut self, filler: T) {
            self.0 = vec![filler; 150 << 20];
        }
        fn öffne(&mut self) {
            self.1.extend((0..25).map(|_| File::open("/dev/null").unwrap()));
        }
    }

    #[test]
    fn fills() {
        let mut pool = Pool(vec![], vec![]);
        pool.grow(1u8);
        pool.öffne();
        if env::var("LEAK").is_ok() {
            forget(pool);
        }
    }
"""


@pytest.mark.long
@pytest.mark.parametrize("debug_info", [2, 0], ids=["DWARF", "symbols alone"])
def test_stacks_spell_symbols_of_the_v0_scheme(project, debug_info):
    with_rust(project)
    project.env["RUSTFLAGS"] = f"-C symbol-mangling-version=v0 -C debuginfo={debug_info}"
    project.write("Cargo.toml",
                  '[package]\nname = "pool"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false')
    project.write("src/lib.rs", GENERIC_SUITE)
    succeed(project, "cargo", "test", "--offline", "--no-run")
    run = watch_twins(project, "cargo", "test", "--offline", results=outcomes)

    assert leaks(run) == {"memory": {"fills"}, "handles": {"fills"}}
    origins = {"memory": "<pool::Pool<u8>>::grow", "handles": "<pool::Pool<u8>>::öffne::{closure#0}"}
    for kind, origin in origins.items():
        (finding,) = run.findings(kind)
        functions = [frame["function"] for frame in finding["stacks"][0]["frames"]]
        assert {origin, "pool::fills"} <= set(functions)
        assert not [name for name in functions if name.startswith("_R")]
        assert f"at {origin} (" in run.stderr
