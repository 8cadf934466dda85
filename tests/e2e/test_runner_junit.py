"""JUnit 5, through its console launcher."""
import re
from pathlib import Path

import pytest

from runner_suites import kept_mib, leaks, succeed, views, watch_twins

JARS = ["junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons", "junit-platform-console",
        "junit-platform-engine", "junit-platform-launcher", "junit-platform-reporting", "opentest4j",
        "apiguardian-api", "picocli", "open-test-reporting-events", "open-test-reporting-schema"]
CLASS_PATH = ":".join(["."] + [str(Path("/usr/share/java", f"{name}.jar")) for name in JARS])
SUITE = """
import java.io.FileInputStream;
import java.util.*;
import java.util.concurrent.*;
import org.junit.jupiter.api.*;

class Suite {
  static final boolean LEAK = System.getenv("LEAK") != null;
  static final List<Object> held = new Vector<>();

  static void openFiles() throws Exception {
    for (int i = 0; LEAK && i < 25; i++) held.add(new FileInputStream("/dev/null"));
  }
}

class Api extends Suite {
  @Test void churns() { for (int i = 0; i < 30; i++) Arrays.fill(new byte[10 << 20], (byte) 1); }
  @Test void caches() { if (LEAK) held.add(new byte[150 << 20]); }
  @Test void forgets() throws Exception { openFiles(); }
  @Test void fails() { Assertions.fail(); }
}

class Together extends Suite {
  static final CyclicBarrier both = new CyclicBarrier(2);
  @Test void forgets() throws Exception { both.await(); openFiles(); both.await(); }
  @Test void waits() throws Exception { both.await(); both.await(); }
}

class Greedy extends Suite {
  @Test void fills() { for (List<byte[]> all = new ArrayList<>(); ; ) all.add(new byte[1 << 20]); }
}
"""
PARALLEL = [f"--config=junit.jupiter.execution.parallel.{setting}" for setting in
            ("enabled=true", "mode.default=concurrent", "config.strategy=fixed",
             "config.fixed.parallelism=3")]


@pytest.fixture
def suite(project):
    compile_java(project, SUITE)
    return project


def compile_java(project, source):
    path = project.write("Suite.java", source)
    succeed(project, "javac", "-J-XX:TieredStopAtLevel=1", "-cp", CLASS_PATH, path)


def junit(name, heap="400m"):
    return ["java", "-XX:TieredStopAtLevel=1", f"-Xmx{heap}", "-cp", CLASS_PATH,
            "org.junit.platform.console.ConsoleLauncher", "--select-class", name]


def totals(output):
    found = re.findall(r"\d+ tests \w+", output)
    assert found
    return found


def test_each_test_is_named(suite):
    run = watch_twins(suite, *junit("Api"), results=totals)
    assert leaks(run) == {"memory": {"Api#caches"}, "handles": {"Api#forgets"}}
    assert views(run) == {"JUnit": "test"}
    assert run.test("fails")["outcome"] == "failed"
    assert 145 < kept_mib(run, "caches") < 156


def test_parallel_tests_are_told_apart_by_thread(suite):
    run = suite.watch(*junit("Together"), *PARALLEL, env=dict(suite.env, LEAK="1"))
    assert leaks(run) == {"handles": {"Together#forgets"}}


def test_the_heap_limit_is_no_kernel_kill(suite):
    (death,) = suite.watch(*junit("Greedy", heap="48m")).findings("death", "fatal")
    assert death["tests"] == ["Greedy#fills"]
    assert "ran out of heap at its own limit" in death["what"]


def test_without_injection_the_process_stands_in(suite):
    assert views(suite.watch(*junit("Api"), flags=["--no-inject"])) == {"JUnit": "process"}
