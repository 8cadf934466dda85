package leakwatch;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.BiConsumer;
import java.util.jar.JarFile;

/** Runs in every JVM of a run, and loads the rest of the adapter in those that have JUnit. */
public final class Agent {
  private static final String PLATFORM = "org/junit/platform/launcher/TestExecutionListener.class";
  private static final String JUNIT4 = "org/junit/runner/notification/RunNotifier.class";

  /** Takes the name of an event, and what it is about. */
  static BiConsumer<String, Object> events;

  private Agent() {}

  @SuppressWarnings("unchecked")
  public static void premain(String arguments, Instrumentation instrumentation) {
    // A launcher that another class loader holds would find the listener too, and fail to link it.
    boolean hasPlatform = ClassLoader.getSystemResource(PLATFORM) != null;
    if (!hasPlatform && ClassLoader.getSystemResource(JUNIT4) == null) {
      return;
    }
    try {
      File folder = new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI()).getParentFile();
      // A loader of its own keeps the adapter's ASM, and its access to the JDK, from the suite.
      URL[] jars = {new File(folder, "events.jar").toURI().toURL(), new File(folder, "asm.jar").toURI().toURL()};
      ClassLoader loader = new URLClassLoader(jars, ClassLoader.getSystemClassLoader().getParent());
      events =
          (BiConsumer<String, Object>)
              loader.loadClass("leakwatch.Events").getConstructor(Instrumentation.class).newInstance(instrumentation);
      if (hasPlatform) {
        instrumentation.appendToSystemClassLoaderSearch(new JarFile(new File(folder, "listener.jar")));
      }
    } catch (Exception error) {
      System.err.println("leakwatch: JUnit's tests are not told apart: " + error);
    }
  }
}
