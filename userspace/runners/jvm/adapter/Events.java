package leakwatch;

import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

/** Acts on what the listener and the patched classes tell it. Nothing that goes wrong here reaches the suite. */
public final class Events implements BiConsumer<String, Object> {
  private final Map<Thread, Boolean> busy = new ConcurrentHashMap<>(); // it opens files and starts threads itself
  private final Map<String, String> junit4Outcomes = new ConcurrentHashMap<>();
  private final AtomicInteger plans = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();
  private volatile Thread launcher;
  private volatile boolean isDoneOwed;
  private Descriptors descriptors;
  private Allocations allocations;

  public Events(Instrumentation instrumentation) {
    try {
      Patches.install(instrumentation, this);
      descriptors = new Descriptors();
      // Starting a flight recording takes about a second, and adds threads that a suite could see.
      if ("1".equals(System.getenv("LEAKWATCH_MEMORY_STACKS"))) {
        allocations = new Allocations();
      }
    } catch (Exception | LinkageError error) {
      // Java 8 has no modules to open, and a runtime may lack the recorder. The listener works without both.
    }
  }

  @Override
  public void accept(String event, Object subject) {
    Thread thread = Thread.currentThread();
    try {
      if (busy.putIfAbsent(thread, true) == null) {
        try {
          act(event, subject);
        } finally {
          busy.remove(thread);
        }
      }
    } catch (Exception | LinkageError | VirtualMachineError error) {
      // A full heap or a security manager costs only this marker.
    }
  }

  private void act(String event, Object subject) throws Exception {
    switch (event) {
      case "plan started":
        plans.incrementAndGet();
        launcher = Thread.currentThread();
        Marker.send("ready", "");
        break;
      case "plan finished":
        plans.decrementAndGet();
        done();
        break;
      case "begin":
        begin((String) subject);
        break;
      case "passed":
      case "failed":
      case "skipped":
        end((String) subject, event);
        break;
      case "shutdown": // not every launcher of JUnit 4 says when it has finished
        if (isDoneOwed) {
          done();
        }
        break;
      case "thread":
        if (running.get() > 0) {
          Thread thread = (Thread) subject;
          String marker = thread.isDaemon() ? "origin,tid=last,daemon" : "origin,tid=last";
          Marker.send(marker, thread.getName(), new Throwable().getStackTrace());
        }
        break;
      default:
        if (event.startsWith("fire")) {
          followJunit4(event, subject);
        } else if (descriptors != null) {
          descriptors.follow(event, subject, running.get() > 0);
        }
    }
  }

  /** Under the Platform's vintage engine, the listener has these tests already. */
  private void followJunit4(String event, Object subject) throws Exception {
    if (plans.get() > 0) {
      return;
    }
    boolean isFailure = event.endsWith("Failure") || event.endsWith("Failed");
    Object description = isFailure ? call(subject, "getDescription") : subject;
    String name = call(description, "getClassName") + "#" + call(description, "getMethodName");
    if (isFailure) {
      junit4Outcomes.replace(name, event.endsWith("Failure") ? "failed" : "skipped");
    } else if (event.equals("fireTestStarted")) {
      if (launcher == null) {
        launcher = Thread.currentThread();
      }
      if (junit4Outcomes.put(name, "passed") == null) {
        begin(name);
      }
    } else if (junit4Outcomes.containsKey(name)) {
      end(name, junit4Outcomes.remove(name));
    }
  }

  private static Object call(Object subject, String method) throws ReflectiveOperationException {
    return subject.getClass().getMethod(method).invoke(subject);
  }

  private void begin(String name) {
    isDoneOwed = true;
    running.incrementAndGet();
    Marker.send("begin,runner=JUnit" + (Thread.currentThread() == launcher ? "" : ",thread") + Heap.read(false), name);
    if (allocations != null) {
      allocations.beforeTest();
    }
  }

  private void end(String name, String outcome) throws Exception {
    running.decrementAndGet();
    if (descriptors != null) {
      descriptors.describeOpen();
    }
    Marker.send("end,outcome=" + outcome + Heap.read(false), name);
    if (allocations != null && Heap.hasRisen()) {
      allocations.afterKeeper(name);
    }
  }

  private void done() throws Exception {
    if (running.get() > 0) {
      return;
    }
    isDoneOwed = false;
    String reading = Heap.read(true);
    if (descriptors != null) {
      descriptors.awaitCleaner();
    }
    Marker.send("done" + reading, "");
    if (allocations != null) {
      allocations.describe();
    }
  }
}
