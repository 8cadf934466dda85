package leakwatch;

import java.io.File;
import java.nio.charset.StandardCharsets;

/** Sends leakwatch's markers. */
final class Marker {
  private static final int MAX_NAME_BYTES = 1000;
  private static final int MAX_PATH_BYTES = 4000;
  private static final String[] NOT_THE_SUITES = {"java.", "javax.", "jdk.", "sun.", "com.sun.", "leakwatch."};
  private static final String SOCKET = System.getenv("LEAKWATCH_MARKER_SOCKET");
  private static final Watcher WATCHER = SOCKET == null || SOCKET.isEmpty() ? null : new Watcher(SOCKET);

  private Marker() {}

  /** Of the frames, it sends those from the first that is not the JDK's to the last before JUnit's. */
  static void send(String verb, String name, StackTraceElement... frames) {
    StringBuilder path = new StringBuilder("/dev/null/leakwatch/1/").append(verb);
    path.append(frames.length > 0 ? ",lang=java/" : "/").append(encode(name));
    int first = 0;
    while (first < frames.length && isBuiltIn(frames[first])) {
      first++;
    }
    int end = first;
    for (int i = first; i < frames.length && !frames[i].getClassName().startsWith("org.junit."); i++) {
      end = isBuiltIn(frames[i]) ? end : i + 1;
    }
    for (int i = first; i < end; i++) {
      StackTraceElement frame = frames[i];
      String file = frame.getFileName() == null ? "" : frame.getFileName();
      String line =
          "\n" + encode(frame.getClassName() + "." + frame.getMethodName()) + "\t" + encode(file) + "\t"
              + Math.max(frame.getLineNumber(), 0);
      if (path.length() + line.length() > MAX_PATH_BYTES) {
        break;
      }
      path.append(line);
    }
    if (WATCHER == null) {
      new File(path.toString()).canRead();
    } else {
      WATCHER.send(path.toString());
    }
  }

  private static boolean isBuiltIn(StackTraceElement frame) {
    for (String prefix : NOT_THE_SUITES) {
      if (frame.getClassName().startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  /** File would fold slashes, and spell other letters as the locale does. */
  private static String encode(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    if (bytes.length > MAX_NAME_BYTES) {
      String start = new String(bytes, 0, MAX_NAME_BYTES - 14, StandardCharsets.UTF_8);
      bytes = (start + "\u2026" + Integer.toHexString(text.hashCode())).getBytes(StandardCharsets.UTF_8);
    }
    StringBuilder encoded = new StringBuilder();
    for (byte b : bytes) {
      if (b < ' ' || b == '/' || b == '%') {
        encoded.append('%').append(Character.forDigit(b >> 4 & 15, 16)).append(Character.forDigit(b & 15, 16));
      } else {
        encoded.append((char) b);
      }
    }
    return encoded.toString();
  }
}
