package leakwatch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Where the memory that tests kept was allocated. The flight recorder samples objects that stay alive. */
final class Allocations {
  private static final int MAX_SITES = 3;

  private final TreeMap<Instant, String> keepers = new TreeMap<>(); // from each time on: a test, or null
  private Recording recording = start();
  private Instant began = Instant.now();

  private static Recording start() {
    Recording started = new Recording();
    started.enable("jdk.OldObjectSample").withStackTrace().with("cutoff", "0 ns");
    started.start();
    return started;
  }

  synchronized void beforeTest() {
    began = Instant.now();
  }

  synchronized void afterKeeper(String test) {
    keepers.put(began, test);
    keepers.put(Instant.now(), null);
  }

  /** The samples are written as a recording stops. */
  synchronized void describe() throws IOException {
    if (keepers.isEmpty()) {
      return;
    }
    Path file = Files.createTempFile("leakwatch-", ".jfr");
    try (Recording finished = recording) {
      recording = start();
      finished.stop();
      finished.dump(file);
      sitesIn(file).forEach(Allocations::send);
    } finally {
      Files.delete(file);
      keepers.clear();
    }
  }

  /** By test, the bytes of each stack. A sample stands for about as much as the others, unless it is an array. */
  private Map<String, Map<List<StackTraceElement>, Long>> sitesIn(Path file) throws IOException {
    Map<String, Map<List<StackTraceElement>, Long>> sites = new HashMap<>();
    for (RecordedEvent sample : RecordingFile.readAllEvents(file)) {
      Map.Entry<Instant, String> keeper =
          sample.hasField("allocationTime") ? keepers.floorEntry(sample.getInstant("allocationTime")) : null;
      if (keeper == null || keeper.getValue() == null || sample.getStackTrace() == null) {
        continue;
      }
      List<StackTraceElement> stack = new ArrayList<>();
      for (RecordedFrame frame : sample.getStackTrace().getFrames()) {
        String type = frame.getMethod().getType().getName();
        String source = type.substring(type.lastIndexOf('.') + 1).replaceFirst("\\$.*", "") + ".java";
        stack.add(new StackTraceElement(type, frame.getMethod().getName(), source, frame.getLineNumber()));
      }
      long bytes = Math.max(sample.getInt("arrayElements"), 64 << 10);
      sites.computeIfAbsent(keeper.getValue(), test -> new HashMap<>()).merge(stack, bytes, Long::sum);
    }
    return sites;
  }

  private static void send(String test, Map<List<StackTraceElement>, Long> sites) {
    sites.entrySet().stream()
        .sorted((a, b) -> Long.compare(b.getValue(), a.getValue()))
        .limit(MAX_SITES)
        .forEach(site ->
            Marker.send("origin,memory,bytes=" + site.getValue(), test, site.getKey().toArray(new StackTraceElement[0])));
  }
}
