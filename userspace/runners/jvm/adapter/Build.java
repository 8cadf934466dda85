import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Makes the adapter's jars with the JDK at hand: java Build.java SOURCE_FOLDER SCRATCH_FOLDER */
public final class Build {
  /** As much of JUnit as the listener is compiled against. None of it goes into a jar. */
  private static final Map<String, String> STUBS =
      Map.of(
          "engine.TestSource", "interface TestSource {}",
          "engine.TestExecutionResult", "abstract class TestExecutionResult { public enum Status {} public abstract Status getStatus(); }",
          "engine.support.descriptor.MethodSource", "abstract class MethodSource { public abstract String getClassName(); }",
          "launcher.TestPlan", "class TestPlan {}",
          "launcher.TestIdentifier",
          "abstract class TestIdentifier { public abstract boolean isTest();"
              + " public abstract String getLegacyReportingName();"
              + " public abstract java.util.Optional<org.junit.platform.engine.TestSource> getSource(); }",
          "launcher.TestExecutionListener",
          "interface TestExecutionListener { void testPlanExecutionStarted(TestPlan p);"
              + " void testPlanExecutionFinished(TestPlan p); void executionStarted(TestIdentifier t);"
              + " void executionFinished(TestIdentifier t, org.junit.platform.engine.TestExecutionResult r); }");

  private Build() {}

  public static void main(String[] arguments) throws IOException {
    Path folder = Path.of(arguments[0]);
    Path scratch = Path.of(arguments[1]);
    List<String> words = new ArrayList<>(List.of("-source", "8", "-target", "8", "-nowarn"));
    words.addAll(List.of("-cp", folder.resolve("asm.jar").toString(), "-d", scratch.toString()));
    for (Map.Entry<String, String> stub : STUBS.entrySet()) {
      int dot = stub.getKey().lastIndexOf('.');
      String text = "package org.junit.platform." + stub.getKey().substring(0, dot) + "; public " + stub.getValue();
      words.add(Files.writeString(scratch.resolve(stub.getKey().substring(dot + 1) + ".java"), text).toString());
    }
    for (Path source : filesIn(folder, ".*(?<!Build)\\.java")) {
      words.add(source.toString());
    }
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(new String[0])) != 0) {
      System.exit(1);
    }
    String service = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";
    String manifest = "META-INF/MANIFEST.MF";
    pack(scratch, folder.resolve("listener.jar"), service, "leakwatch.Listener\n", "Listener.*");
    pack(scratch, folder.resolve("events.jar"), manifest, "Manifest-Version: 1.0\n", "(?!Listener|Agent).*");
    // Last, since it shows that the others are there.
    String agent = "Premain-Class: leakwatch.Agent\nCan-Retransform-Classes: true\n";
    pack(scratch, folder.resolve("agent.jar"), manifest, agent, "Agent.*");
  }

  private static Path[] filesIn(Path folder, String pattern) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.getFileName().toString().matches(pattern)).toArray(Path[]::new);
    }
  }

  private static void pack(Path scratch, Path target, String entry, String text, String classes) throws IOException {
    Path draft = scratch.resolve(target.getFileName());
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(draft))) {
      jar.putNextEntry(new JarEntry(entry));
      jar.write(text.getBytes());
      for (Path file : filesIn(scratch.resolve("leakwatch"), classes)) {
        jar.putNextEntry(new JarEntry("leakwatch/" + file.getFileName()));
        jar.write(Files.readAllBytes(file));
      }
    }
    draft.toFile().setReadable(true, false);
    Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
  }
}
