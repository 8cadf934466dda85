package leakwatch;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Marks JUnit's tests for leakwatch. It is called on each test's own thread. */
public final class Listener implements TestExecutionListener {
  private volatile Thread launcher;

  @Override
  public void testPlanExecutionStarted(TestPlan plan) {
    launcher = Thread.currentThread();
    Marks.mark("ready", "");
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (test.isTest()) {
      String scope = Thread.currentThread() == launcher ? "" : ",thread";
      Marks.markWithHeap("begin,runner=JUnit" + scope, nameOf(test), false);
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest()) {
      String status = result.getStatus().name();
      String outcome = status.equals("SUCCESSFUL") ? "passed" : status.equals("FAILED") ? "failed" : "skipped";
      Marks.markWithHeap("end,outcome=" + outcome, nameOf(test), false);
    }
  }

  @Override
  public void testPlanExecutionFinished(TestPlan plan) {
    Marks.markWithHeap("done", "", true);
  }

  /** As Maven and the console launcher select a test: Class#method. */
  private static String nameOf(TestIdentifier test) {
    String method = test.getLegacyReportingName().replace("()", "");
    Object source = test.getSource().orElse(null);
    return source instanceof MethodSource ? ((MethodSource) source).getClassName() + "#" + method : method;
  }
}
