import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.tools.ToolProvider;

/** Makes the adapter's two jars with the JDK at hand: java Build.java SOURCE_FOLDER SCRATCH_FOLDER */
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
    List<String> words = new ArrayList<>(List.of("--release", "8", "-nowarn", "-d", scratch.toString()));
    for (Map.Entry<String, String> stub : STUBS.entrySet()) {
      int dot = stub.getKey().lastIndexOf('.');
      String text = "package org.junit.platform." + stub.getKey().substring(0, dot) + "; public " + stub.getValue();
      words.add(Files.writeString(scratch.resolve(stub.getKey().substring(dot + 1) + ".java"), text).toString());
    }
    for (String name : List.of("Agent", "Listener", "Marks")) {
      words.add(folder.resolve(name + ".java").toString());
    }
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(new String[0])) != 0) {
      System.exit(1);
    }
    String service = "META-INF/services/org.junit.platform.launcher.TestExecutionListener";
    pack(scratch, folder.resolve("listener.jar"), service, "leakwatch.Listener\n", "Listener", "Marks");
    pack(scratch, folder.resolve("agent.jar"), "META-INF/MANIFEST.MF", "Premain-Class: leakwatch.Agent\n", "Agent");
  }

  private static void pack(Path scratch, Path target, String entry, String text, String... classes)
      throws IOException {
    Path draft = scratch.resolve(target.getFileName());
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(draft))) {
      jar.putNextEntry(new JarEntry(entry));
      jar.write(text.getBytes());
      for (String name : classes) {
        jar.putNextEntry(new JarEntry("leakwatch/" + name + ".class"));
        jar.write(Files.readAllBytes(scratch.resolve("leakwatch/" + name + ".class")));
      }
    }
    draft.toFile().setReadable(true, false);
    Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
  }
}
