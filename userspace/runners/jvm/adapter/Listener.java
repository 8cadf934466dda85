package leakwatch;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Marks the JUnit Platform's tests for leakwatch. It is called on each test's own thread. */
public final class Listener implements TestExecutionListener {
  @Override
  public void testPlanExecutionStarted(TestPlan plan) {
    Agent.events.accept("plan started", null);
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (test.isTest()) {
      Agent.events.accept("begin", nameOf(test));
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest()) {
      String status = result.getStatus().name();
      String outcome = status.equals("SUCCESSFUL") ? "passed" : status.equals("FAILED") ? "failed" : "skipped";
      Agent.events.accept(outcome, nameOf(test));
    }
  }

  @Override
  public void testPlanExecutionFinished(TestPlan plan) {
    Agent.events.accept("plan finished", null);
  }

  /** As Maven and the console launcher select a test: Class#method. */
  private static String nameOf(TestIdentifier test) {
    String method = test.getLegacyReportingName().replace("()", "");
    Object source = test.getSource().orElse(null);
    return source instanceof MethodSource ? ((MethodSource) source).getClassName() + "#" + method : method;
  }
}
