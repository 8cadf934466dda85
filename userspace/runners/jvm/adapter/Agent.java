package leakwatch;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.util.jar.JarFile;

/** Runs in every JVM of a run, and puts the listener where JUnit's launcher will find it. */
public final class Agent {
  private static final String LISTENER = "org/junit/platform/launcher/TestExecutionListener.class";

  private Agent() {}

  public static void premain(String arguments, Instrumentation instrumentation) {
    // A launcher that another class loader holds would find the listener too, and fail to link it.
    if (ClassLoader.getSystemResource(LISTENER) == null) {
      return;
    }
    try {
      File agent = new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      instrumentation.appendToSystemClassLoaderSearch(new JarFile(new File(agent.getParent(), "listener.jar")));
    } catch (Exception error) {
      System.err.println("leakwatch: JUnit's tests are not told apart: " + error);
    }
  }
}
