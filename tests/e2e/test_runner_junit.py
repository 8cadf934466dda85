"""JUnit 5 through its console launcher, and JUnit 4 by itself and under Maven."""
import re
from pathlib import Path

import pytest

from runner_suites import kept_mib, leaks, names, places, succeed, views, watch_twins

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

class Origins extends Suite {
  @Test void pools() { Executors.newFixedThreadPool(1, Origins::daemon).submit(() -> {}); }
  @Test void serves() throws Exception { held.add(new java.net.ServerSocket(0, 1, LOOPBACK)); }
  @Test void drops() throws Exception { new FileInputStream("/dev/zero"); System.gc(); Thread.sleep(50); }
  @Test void caches() { held.add(new byte[100 << 20]); }

  static final java.net.InetAddress LOOPBACK = java.net.InetAddress.getLoopbackAddress();
  static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "a name of more than 15 bytes");
    thread.setDaemon(true);
    return thread;
  }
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


@pytest.mark.long
def test_findings_have_java_frames(suite):
    run = suite.watch(*junit("Origins"), env=dict(suite.env, LEAKWATCH_MEMORY_STACKS="1"))
    found = {finding["tests"][0]: finding for finding in run.findings(severity=None) if finding["tests"]}
    assert len(run.findings(severity=None)) == 4, run.stderr
    for method in ("pools", "serves", "drops", "caches"):
        assert places(found[f"Origins#{method}"])[0].startswith(f"Origins.{method} ")
    assert found["Origins#pools"]["what"] == "thread a name of more than 15 bytes"
    assert found["Origins#drops"]["fate"] == "dropped"


OLD_SUITE = """
import java.util.*;
import org.junit.*;

public class OldTest {
  static final List<Object> held = new ArrayList<>();
  static java.io.InputStream fixture;

  @AfterClass public static void close() throws Exception { fixture.close(); }
  @Test public void opensAFixture() throws Exception { fixture = new java.io.FileInputStream("/dev/zero"); }
  @Test public void fails() throws Exception { new java.io.FileInputStream("/missing"); }
  @Test public void forgets() throws Exception {
    for (int i = 0; System.getenv("LEAK") != null && i < 25; i++)
      held.add(new java.io.FileInputStream("/dev/null"));
  }
}
"""
POM = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>old</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
  </dependency></dependencies>
</project>
"""


@pytest.mark.long
@pytest.mark.parametrize("launcher", ["JUnitCore", pytest.param("Maven", marks=pytest.mark.long)])
def test_junit_4(project, launcher):
    jars = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar:target/test-classes"
    project.write("pom.xml", POM)
    succeed(project, "javac", "-J-XX:TieredStopAtLevel=1", "-cp", jars, "-d", "target/test-classes",
            project.write("OldTest.java", OLD_SUITE))
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jars, "org.junit.runner.JUnitCore", "OldTest"]
    if launcher == "Maven":
        succeed(project, "cp", "-rs", "/usr/share/maven-repo", project.base / "repository")
        command = ["mvn", "-B", "-q", "--offline", f"-Dmaven.repo.local={project.base}/repository",
                   "org.apache.maven.plugins:maven-surefire-plugin:2.22.3:test"]
    run = watch_twins(project, *command)
    assert leaks(run) == {"handles": {"OldTest#forgets"}}
    assert (len(names(run)), run.test("fails")["outcome"]) == (3, "failed")
    assert places(*run.findings())[0] == "OldTest.forgets OldTest.java:13"


@pytest.mark.long
def test_parallel_tests_are_told_apart_by_thread(suite):
    run = suite.watch(*junit("Together"), *PARALLEL, env=dict(suite.env, LEAK="1"))
    assert leaks(run) == {"handles": {"Together#forgets"}}


def test_the_heap_limit_is_no_kernel_kill(suite):
    (death,) = suite.watch(*junit("Greedy", heap="48m")).findings("death", "fatal")
    assert death["tests"] == ["Greedy#fills"]
    assert "ran out of heap at its own limit" in death["what"]


@pytest.mark.long
def test_without_injection_the_process_stands_in(suite):
    assert views(suite.watch(*junit("Api"), flags=["--no-inject"])) == {"JUnit": "process"}
