package leakwatch;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.TimeUnit;

/** Carries markers to a watcher in basic mode, which has no probes to hear them. See docs/basic-mode.md. */
final class Watcher {
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final long SPIN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  // A direct buffer of its own, or the JDK would keep one for each thread that sends a marker.
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(8192);
  private SocketChannel channel;

  /** Unix sockets came with Java 16, and the adapter is built for 8. On an older one, nothing is sent. */
  Watcher(String path) {
    try {
      Object address = Class.forName("java.net.UnixDomainSocketAddress").getMethod("of", String.class).invoke(null, path);
      Method open = SocketChannel.class.getMethod("open", ProtocolFamily.class);
      SocketChannel opened = (SocketChannel) open.invoke(null, StandardProtocolFamily.valueOf("UNIX"));
      // A channel that blocks is closed when a test interrupts the thread that uses it.
      opened.configureBlocking(false);
      channel = opened;
      if (!opened.connect((SocketAddress) address)) {
        opened.finishConnect();
      }
    } catch (ReflectiveOperationException | IOException | RuntimeException error) {
      disconnect();
    }
  }

  /** Returns when the watcher has looked at this process. */
  synchronized void send(String path) {
    try {
      if (channel != null && !exchange(path)) {
        disconnect();
      }
    } catch (IOException error) {
      disconnect();
    }
  }

  private boolean exchange(String path) throws IOException {
    String tid = Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString();
    buffer.clear();
    buffer.put((tid + " -1 " + path + "\0").getBytes(StandardCharsets.UTF_8)).flip();
    channel.write(buffer);
    buffer.clear().limit(1);
    for (long start = System.nanoTime(), waited = 0; waited < PATIENCE_NANOS; waited = System.nanoTime() - start) {
      int size = channel.read(buffer);
      if (size != 0) {
        return size > 0;
      }
      pause(waited);
    }
    return false;
  }

  /** It does not park, which could use up a permit that the test is about to need. */
  private static void pause(long waited) {
    if (waited < SPIN_NANOS) {
      Thread.yield();
      return;
    }
    try {
      Thread.sleep(1);
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
    }
  }

  private void disconnect() {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException error) {
      // It is closed all the same.
    }
    channel = null;
  }
}
