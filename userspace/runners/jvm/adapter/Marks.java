package leakwatch;

import java.io.File;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;

/** Sends the markers, with the size of the live heap, so that garbage is not called a leak. */
final class Marks {
  private static final int MAX_NAME_BYTES = 1000;
  private static final long NOTABLE_BYTES = 512 << 10;
  private static final long LARGE_BYTES = 16 << 20;
  private static final long STARTED_NS = System.nanoTime();

  private static long liveBytes;
  private static long grownBytes; // at the previous marker
  private static long spentNs;

  private Marks() {}

  static void mark(String verb, String name) {
    byte[] bytes = name.getBytes(StandardCharsets.UTF_8);
    if (bytes.length > MAX_NAME_BYTES) {
      String start = new String(bytes, 0, MAX_NAME_BYTES - 14, StandardCharsets.UTF_8);
      bytes = (start + "\u2026" + Integer.toHexString(name.hashCode())).getBytes(StandardCharsets.UTF_8);
    }
    // File would fold slashes, and spell other letters as the locale does.
    StringBuilder path = new StringBuilder("/dev/null/leakwatch/1/").append(verb).append('/');
    for (byte b : bytes) {
      if (b < ' ' || b == '/' || b == '%') {
        path.append('%').append(Character.forDigit(b >> 4 & 15, 16)).append(Character.forDigit(b & 15, 16));
      } else {
        path.append((char) b);
      }
    }
    new File(path.toString()).canRead();
  }

  /** Collects after any notable growth while that is cheap for the suite, and after large growth always. */
  static synchronized void markWithHeap(String verb, String name, boolean always) {
    long earlier = grownBytes;
    grownBytes = Math.max(usedBytes() - liveBytes, 0);
    long started = System.nanoTime();
    boolean cheap = spentNs < 1_000_000_000L + (started - STARTED_NS) / 20;
    boolean wanted = always || liveBytes == 0 || grownBytes >= (cheap ? NOTABLE_BYTES : Math.max(LARGE_BYTES, liveBytes / 8));
    if (!wanted || !collect()) {
      mark(verb, name);
      return;
    }
    liveBytes = usedBytes();
    grownBytes = 0;
    spentNs += System.nanoTime() - started;
    mark(verb + ",heap=" + liveBytes + ",earlier=" + earlier, name);
  }

  /** A flag can make the JVM ignore the request. */
  private static boolean collect() {
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    return witness.get() == null;
  }

  private static long usedBytes() {
    long bytes = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    try {
      for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
        bytes += pool.getName().equals("direct") ? pool.getMemoryUsed() : 0;
      }
    } catch (LinkageError error) {
      return bytes; // this runtime was built without java.management
    }
    return bytes;
  }
}
