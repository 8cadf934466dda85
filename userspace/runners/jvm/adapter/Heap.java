package leakwatch;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.function.LongSupplier;

/** Reads the live heap, so that garbage is not called a leak. */
final class Heap {
  private static final long NOTABLE_BYTES = 512 << 10;
  private static final long LARGE_BYTES = 16 << 20;
  private static final long SECOND_NS = 1_000_000_000L;
  private static final long STARTED_NS = System.nanoTime();
  private static final LongSupplier DIRECT_BYTES = directBuffers();

  private static long liveBytes;
  private static long grownBytes; // at the previous marker
  private static long spentNs;
  private static long wastedNs; // on collections that found only garbage
  private static boolean hasRisen;

  private Heap() {}

  /**
   * The options of a marker. Collects after any notable growth while that is cheap for the suite, and after
   * large growth always. A suite that keeps memory is worth more time than one that only makes garbage.
   */
  static synchronized String read(boolean always) {
    long earlier = grownBytes;
    grownBytes = Math.max(usedBytes() - liveBytes, 0);
    hasRisen = false;
    long started = System.nanoTime();
    long elapsed = started - STARTED_NS;
    boolean cheap = wastedNs < SECOND_NS + elapsed / 20 && spentNs < 3 * SECOND_NS + elapsed / 4;
    long enough = cheap ? NOTABLE_BYTES : Math.max(LARGE_BYTES, liveBytes / 8);
    if (!(always || liveBytes == 0 || grownBytes >= enough) || !collect()) {
      return "";
    }
    long before = liveBytes;
    liveBytes = usedBytes();
    grownBytes = 0;
    hasRisen = liveBytes - before >= NOTABLE_BYTES;
    long took = System.nanoTime() - started;
    spentNs += took;
    wastedNs += hasRisen ? 0 : took;
    return ",heap=" + liveBytes + ",earlier=" + earlier;
  }

  /** Whether the latest reading was notably above the one before. */
  static synchronized boolean hasRisen() {
    return hasRisen;
  }

  /** A flag can make the JVM ignore the request. */
  private static boolean collect() {
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    return witness.get() == null;
  }

  private static long usedBytes() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory() + DIRECT_BYTES.getAsLong();
  }

  private static LongSupplier directBuffers() {
    try {
      for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
        if (pool.getName().equals("direct")) {
          return pool::getMemoryUsed;
        }
      }
    } catch (LinkageError error) {
      // This runtime was built without java.management.
    }
    return () -> 0;
  }
}
