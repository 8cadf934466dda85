package leakwatch;

import java.io.FileDescriptor;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The Java that opened each descriptor, and the descriptors that only a cleaner closed. */
final class Descriptors {
  private static final int MAX_TRACKED = 1024;
  private static final int CLEANER_LIMIT_MS = 500;
  private static final int SETTLE_MS = 20;

  private final Field number = fieldOf(FileDescriptor.class, "fd");
  private final Deque<Opened> fresh = new ArrayDeque<>(); // since a test last ended
  private volatile boolean hasOutliving;

  private static final class Opened extends WeakReference<Object> {
    final Throwable trace = new Throwable();
    int fd = -1; // kept here, since a cleaner runs once the object has gone

    Opened(Object descriptor) {
      super(descriptor);
    }
  }

  Descriptors() throws ReflectiveOperationException {}

  private static Field fieldOf(Class<?> owner, String name) throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  void follow(String event, Object subject, boolean isTesting) throws ReflectiveOperationException {
    if (event.equals("closing")) {
      if (Thread.currentThread().getName().contains("Cleaner") && isJdks(Thread.currentThread())) {
        drop(subject);
      }
    } else if (isTesting && event.equals("created")) {
      add(new Opened(subject));
    } else if (isTesting && event.equals("opened")) {
      Opened opened = find(subject, -1);
      if (opened != null) {
        opened.fd = number.getInt(subject);
      }
    } else if (isTesting && event.equals("listed")) {
      int fd = fieldOf(subject.getClass(), "dfd").getInt(subject);
      Marker.send("origin,fd=" + fd, "", new Throwable().getStackTrace());
    }
  }

  private static boolean isJdks(Thread thread) {
    return thread.getClass().getName().equals("jdk.internal.misc.InnocuousThread");
  }

  private synchronized void add(Opened opened) {
    if (fresh.size() == MAX_TRACKED) {
      for (Iterator<Opened> each = fresh.iterator(); each.hasNext(); ) {
        Object descriptor = each.next().get();
        if (descriptor == null || !((FileDescriptor) descriptor).valid()) {
          each.remove();
        }
      }
    }
    if (fresh.size() == MAX_TRACKED) {
      fresh.clear();
    }
    fresh.addFirst(opened);
  }

  private synchronized Opened find(Object descriptor, int fd) {
    for (Opened opened : fresh) {
      if (opened.get() == descriptor || (fd >= 0 && opened.fd == fd)) {
        return opened;
      }
    }
    return null;
  }

  /** The subject is a FileDescriptor, or the FileCleanable that stands for one. */
  private void drop(Object subject) throws ReflectiveOperationException {
    int fd = fieldOf(subject.getClass(), "fd").getInt(subject);
    Opened opened = find(subject, subject instanceof FileDescriptor ? -1 : fd);
    if (opened != null) {
      Marker.send("origin,fd=" + fd, "", opened.trace.getStackTrace());
    }
    Marker.send("dropped,fd=" + fd, "");
  }

  synchronized void describeOpen() throws ReflectiveOperationException {
    for (Opened opened : fresh) {
      Object descriptor = opened.get();
      int fd = descriptor == null ? -1 : number.getInt(descriptor);
      if (fd >= 0) {
        Marker.send("origin,fd=" + fd, "", opened.trace.getStackTrace());
        hasOutliving = true;
      }
    }
    fresh.clear();
  }

  /**
   * What a collection has found unreachable was not left, though a cleaner has yet to close it. So this
   * waits until the cleaner has reached an object that died in a later collection.
   */
  void awaitCleaner() throws ReflectiveOperationException, InterruptedException {
    if (!hasOutliving || Thread.currentThread().isInterrupted()) {
      return;
    }
    hasOutliving = false;
    CountDownLatch reached = new CountDownLatch(1);
    Cleaner cleaner = (Cleaner) Class.forName("jdk.internal.ref.CleanerFactory").getMethod("cleaner").invoke(null);
    cleaner.register(new Object(), reached::countDown);
    System.gc();
    reached.await(CLEANER_LIMIT_MS, TimeUnit.MILLISECONDS);
    Thread.sleep(SETTLE_MS); // its queue is last in, first out
  }
}
