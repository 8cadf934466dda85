"""GoogleTest, ctest, doctest and Catch2."""
import shutil
import subprocess

import pytest

from harness import CACHE, MIB
from runner_suites import (INCLUDE, LEAVE_SERVERS, found_by_service, kept_mib, leaks, names, succeed, views,
                           watch_twins)

BODIES = r"""
#include <fcntl.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
void take_memory(bool leaks) {
  void* block = std::memset(std::malloc(150 << 20), 1, 150 << 20);
  if (!leaks || !std::getenv("LEAK")) std::free(block);
}
void open_files() {
  std::printf("unflushed, and with no newline");
  for (int i = 0; i < 25; i++) {
    const int fd = open("/dev/null", O_RDONLY);
    if (!std::getenv("LEAK")) close(fd);
  }
}
"""
GOOGLETEST = BODIES + """
#include <gtest/gtest.h>
TEST(Cache, Frees) { take_memory(false); usleep(300000); }  // the service takes a moment to find it
TEST(Cache, Keeps) { take_memory(true); }
TEST(Log, Reopens) { open_files(); usleep(50000); }
TEST(Log, Fails) { FAIL(); }
TEST(Log, Skips) { GTEST_SKIP(); }
TEST(Crash, DISABLED_Aborts) { std::abort(); }
"""
GOOGLETESTS = ["Cache.Frees", "Cache.Keeps", "Log.Reopens", "Log.Fails", "Log.Skips"]
PLANTED = {"memory": {"Cache.Keeps"}, "handles": {"Log.Reopens"}}
CASES = """
TEST_CASE("frees") { take_memory(false); }
TEST_CASE("keeps 100%") { take_memory(true); }
TEST_CASE("reopens") { open_files(); CHECK(1 == 2); }
"""


@pytest.fixture(scope="module")
def built_googletest(tmp_path_factory):
    program = tmp_path_factory.mktemp("googletest") / "cache_test"
    subprocess.run(["c++", "-xc++", "-", "-lgtest", "-lgtest_main", "-pthread", "-o", program],
                   input=GOOGLETEST, text=True, check=True)
    return program


@pytest.fixture
def googletest(project, built_googletest):
    return shutil.copy(built_googletest, project.path)


def test_googletest(project, googletest):
    run = watch_twins(project, googletest, "--gtest_color=yes", flags=["--no-inject"])
    assert (names(run), leaks(run), views(run)) == (GOOGLETESTS, PLANTED, {"GoogleTest": "test"})
    assert [test["outcome"] for test in run.tests] == ["passed"] * 3 + ["failed", "skipped"]
    assert 145 < kept_mib(run, "Keeps") < 155


def test_a_crash_is_a_death(project, googletest):
    run = project.watch(googletest, "--gtest_also_run_disabled_tests", "--gtest_filter=Crash.*")
    assert (run.verdict, run.blamed("death", "fatal")) == ("died", {"Crash.DISABLED_Aborts"})


def test_programs_that_pass_output_on_run_no_tests(project, googletest):
    run = project.watch("sh", "-c", f"{googletest} | sed -u '' | tee log; sed '' log")
    assert names(run) == GOOGLETESTS


def test_ctest_in_parallel(project):
    project.write("servers.sh", LEAVE_SERVERS)
    project.write("CTestTestfile.cmake", """
        add_test(big perl -e "vec($x, 200 << 20, 8) = 1")
        add_test(crashes sh -c "kill -SEGV $$")
        add_test("starts servers" sh servers.sh)
        """)
    run = watch_twins_of_ctest(project, "-j3")
    assert leaks(run) == {"processes": {"starts servers"}}
    assert 198 < run.test("big")["peak_bytes"] / MIB < 210
    assert not run.test("crashes")["finished"]


def watch_twins_of_ctest(project, *words):
    return watch_twins(project, "ctest", *words, flags=["--no-inject"], unfinished={"crashes"},
                       results=lambda output: output[output.index("% tests passed"):].split("Total")[0])


@pytest.mark.long
def test_googletest_under_ctest_counts_once_for_each(project, googletest):
    project.write("CTestTestfile.cmake", f"""
        add_test(whole {googletest})
        add_test(Cache.Frees {googletest} --gtest_filter=Cache.Frees)
        """)
    run = watch_twins_of_ctest(project, "--verbose")
    assert (names(run), leaks(run)) == (["whole", *GOOGLETESTS, "Cache.Frees"], PLANTED)
    assert run.test("Keeps")["parent"] == 0
    assert run.test("whole")["handles_left"] == 25
    assert 145 < run.test("whole")["peak_bytes"] / MIB < 160


@pytest.mark.matrix
@pytest.mark.parametrize("runner, preamble", [
    ("doctest", "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n"),
    ("Catch2", "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n"),
], ids=["doctest", "Catch2"])
def test_one_include(project, runner, preamble):
    source = project.write("suite.cc", preamble + "#include <leakwatch.h>\n" + BODIES + CASES)
    succeed(project, "c++", "-Wall", "-Wextra", "-Werror", "-I", INCLUDE, source, "-o", "suite", timeout=600)
    run = watch_twins(project, "./suite")
    assert (leaks(run), views(run)) == ({"memory": {"keeps 100%"}, "handles": {"reopens"}}, {runner: "test"})
    assert [test["outcome"] for test in run.tests] == ["passed", "passed", "failed"]


@pytest.mark.long
@pytest.mark.conda
def test_catch2_version_3(project):
    catch2 = CACHE / "catch2"
    source = project.write("suite.cc", "#include <catch2/catch_test_macros.hpp>\n#include <leakwatch.h>\n"
                           + BODIES + CASES + """
        TEST_CASE("has sections") { SECTION("a") { take_memory(false); } SECTION("b") {} }
        TEST_CASE("skips") { SKIP(); }
        TEST_CASE("aborts", "[.]") { std::abort(); }
        """)
    succeed(project, "c++", "-Wall", "-Wextra", "-Werror", "-I", INCLUDE, "-isystem", catch2 / "include",
            source, "-L", catch2 / "lib", f"-Wl,-rpath,{catch2}/lib", "-lCatch2Main", "-lCatch2",
            "-o", "suite", timeout=600)
    run = watch_twins(project, "./suite", "--order", "decl")
    assert leaks(run) == {"memory": {"keeps 100%"}, "handles": {"reopens"}}
    assert views(run) == {"Catch2": "test"}
    assert [(test["name"], test["outcome"]) for test in run.tests] == [
        ("frees", "passed"), ("keeps 100%", "passed"), ("reopens", "failed"), ("has sections", "passed"),
        ("skips", "skipped")]

    run = project.watch("./suite", "aborts")
    assert (run.verdict, run.blamed("death", "fatal")) == ("died", {"aborts"})


def test_the_service_finds_googletest_and_ctest(project, googletest):
    project.start_agent()
    project.write("CTestTestfile.cmake", f"add_test(whole {googletest})")
    for command in [googletest], ["ctest"]:
        assert leaks(found_by_service(project, *command)) == PLANTED
