"""The live malloc heap of C, C++ and Rust tests, and --confirm for GoogleTest."""
import subprocess

import pytest

from harness import MIB
from runner_suites import names, succeed, with_rust, without_figures

SUITE = r"""
#include <fcntl.h>
#include <gtest/gtest.h>
#include <cstring>
#include <thread>
void* volatile sink;
void* take(size_t bytes) { return sink = std::memset(std::malloc(bytes), 1, bytes); }

// Frees all but a piece here and there, so that the pages stay.
void fragment(size_t piece, size_t total) {
  std::vector<void*> pieces(total / piece);
  for (void*& each : pieces) each = take(piece);
  for (size_t i = 0; i + 1 < pieces.size(); i++) if (i % 1000) std::free(pieces[i]);
}
TEST(Freed, Large) { fragment(2048, 150 << 20); }
TEST(Freed, Small) { fragment(100, 30 << 20); }
TEST(Freed, OnAThread) { std::thread(fragment, 4000, 120 << 20).join(); }

struct Decode : testing::TestWithParam<int> {};
TEST_P(Decode, Frame) {
  for (int i = 0; i < 256; i++) {
    void* row = take(8192);
    if (!std::getenv("LEAK")) std::free(row);
  }
}
INSTANTIATE_TEST_SUITE_P(Sizes, Decode, testing::Range(0, 8));

TEST(Once, BuildsATable) { static void* table = take(6 << 20); sink = table; }
TEST(Once, OpensALog) { static int log = open("/dev/zero", O_RDONLY); EXPECT_GE(log, 0); }
TEST(Each, KeepsABuffer) { std::puts("printed once"); take(5 << 20); }
TEST(Each, KeepsAFile) { EXPECT_GE(open("/dev/full", O_RDONLY), 0); }
"""
DECODES = {f"Sizes/Decode.Frame/{n}" for n in range(8)}
FREED_AND_DECODE = "--gtest_filter=Freed.*:*Decode*"

# Never gives anything back to the kernel.
OWN_ALLOCATOR = r"""
#include <sys/mman.h>
#include <string.h>
static char* next;
void* malloc(size_t bytes) {
  if (!next) next = mmap(0, 1L << 30, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  size_t* block = (size_t*)__sync_fetch_and_add(&next, (bytes + 31) & ~15L);
  *block = bytes;
  return block + 2;
}
void free(void* block) {}
void* calloc(size_t count, size_t bytes) { return malloc(count * bytes); }
void* realloc(void* old, size_t bytes) {
  const size_t had = old ? ((size_t*)old)[-2] : 0;
  return memmove(malloc(bytes), old, had < bytes ? had : bytes);
}
"""


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heap")
    (folder / "suite.cc").write_text(SUITE)
    subprocess.run(["c++", "-g1", "-c", "suite.cc"], cwd=folder, check=True)

    def linked(*flags):
        program = folder / ("suite" + "".join(flags).replace("=", "-"))
        if not program.exists():
            subprocess.run(["c++", "suite.o", *flags, "-lgtest_main", "-lgtest", "-pthread", "-o", program],
                           cwd=folder, check=True, capture_output=True)
        return program
    return linked


@pytest.mark.matrix
@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["shared", "static"])
def test_freed_memory_is_no_leak_and_a_leak_into_it_is_seen(project, link, flags):
    tidy = project.watch(link(*flags), FREED_AND_DECODE)
    assert (tidy.report["findings"], len(tidy.tests)) == ([], 11)
    assert tidy.test("Freed.Large")["peak_bytes"] > 150 * MIB

    leaky = project.watch(link(*flags), FREED_AND_DECODE, env=dict(project.env, LEAK="1"))
    # The first begins among so many free chunks that a busy host may have no time to count them.
    exact = DECODES - {"Sizes/Decode.Frame/0"}
    assert exact <= leaky.blamed("memory") <= DECODES
    assert all(2 * MIB <= leaky.test(name)["kept_bytes"] < 2.02 * MIB for name in exact)


def test_a_sanitizers_quarantine_is_no_leak(project, link):
    project.env["ASAN_OPTIONS"] = "detect_leaks=0"
    run = project.watch(link("-fsanitize=address"), "--gtest_filter=Freed.Large:Freed.OnAThread")
    assert (run.status, run.verdict) == (0, "clean")
    assert all("quarantine" in note["evidence"] for note in run.findings("memory", "note"))
    assert run.findings("memory", "note")


def test_what_another_allocator_keeps_is_in_doubt(project, link):
    allocator = project.compile_c(OWN_ALLOCATOR, "-shared", "-fPIC", "-fno-builtin", name="allocator")
    run = project.watch("env", f"LD_PRELOAD={allocator}", link(), "--gtest_filter=Freed.Large")
    assert (run.status, run.verdict, run.blamed("memory", "suspect")) == (0, "suspect", {"Freed.Large"})


@pytest.mark.parametrize("through", ["itself", "ctest"])
def test_confirm_tells_a_leak_from_a_singleton(project, link, through):
    command = [link(), "--gtest_filter=Once.*:Each.*", "--gtest_output=xml:results.xml"]
    if through == "ctest":
        project.write("CTestTestfile.cmake", f"add_test(all {' '.join(map(str, command))})")
        command = ["ctest"]
    run = project.watch(*command, flags=["--confirm"])
    assert (project.path / "results.xml").read_text().count("<testcase") == 4
    unwatched = project.call(*command)
    assert (run.status, without_figures(run.stdout)) == (0, without_figures(unwatched.stdout))
    assert len(set(names(run)) - {"all"}) == len(names(run)) - (through == "ctest") == 4
    answers = {finding["tests"][0]: (finding["severity"], finding["confirmed"])
               for finding in run.findings(severity=None)}
    assert answers == {"Each.KeepsABuffer": ("leak", True), "Each.KeepsAFile": ("leak", True),
                       "Once.BuildsATable": ("note", False), "Once.OpensALog": ("note", False)}


CRATE = """
#[cfg(test)]
mod frames {
    use std::{env, hint::black_box, mem::forget, thread, time::Duration};

    #[test]
    fn a_fragments() {
        let pieces: Vec<Vec<u8>> = (0..75_000).map(|_| vec![1; 2048]).collect();
        thread::sleep(Duration::from_millis(100));
        pieces.into_iter().enumerate().for_each(|(n, piece)| if n % 1000 == 999 { forget(piece) });
    }

    fn decode() {
        let frame = black_box(vec![1u8; 3 << 20]);
        thread::sleep(Duration::from_millis(20));
        if env::var("LEAK").is_ok() {
            forget(frame);
        }
    }
    macro_rules! cases { ($($name:ident)*) => { $(#[test] fn $name() { decode() })* } }
    cases!(decodes_1 decodes_2 decodes_3 decodes_4 decodes_5 decodes_6 decodes_7 decodes_8);
}
"""


@pytest.mark.conda
def test_cargo_test(project):
    with_rust(project)
    project.write("Cargo.toml", '[package]\nname = "f"\nversion = "0.1.0"\n[lib]\ndoctest = false')
    project.write("src/lib.rs", CRATE)
    succeed(project, "cargo", "test", "--offline", "--no-run")
    leaking = dict(project.env, LEAK="1")
    decodes = {f"decodes_{n}" for n in range(1, 9)}
    serial, parallel = (["cargo", "test", "--offline", "--", f"--test-threads={n}"] for n in (1, 3))

    assert project.watch(*serial).report["findings"] == []
    assert project.watch(*serial, env=leaking).blamed("memory") == decodes
    assert project.watch(*parallel).report["findings"] == []
    assert project.watch(*parallel, "decodes", env=leaking).blamed("memory") == decodes
