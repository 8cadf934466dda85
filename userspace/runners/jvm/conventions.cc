#include "runners/conventions.h"

namespace leakwatch {

Conventions jvm_conventions() {
  return {
      .helpers = {{"*GradleDaemon*"}, {"*Gradle Worker Daemon*"}, {"*KotlinCompileDaemon*"}, {"*-Dmvnd.*"}},
      // SecureRandom keeps the devices, and NIO a socket that it puts in the place of one that it closes.
      .reserved_handles = {"device /dev/random", "device /dev/urandom", "unix socket*"},
      .start_up_handles = {"file *.jar", "file */lib/modules"},
      .runner_frames = {{"*", "org.junit.*"},
                        {"*", "junit.framework.*"},
                        {"*", "org.testng.*"},
                        {"*", "org.apache.maven.surefire.*"},
                        {"*", "org.gradle.*"},
                        {"*", "worker.org.gradle.*"},
                        {"*", "leakwatch.*"}},
      .runtime_frames = {{"*", "java.*"},
                         {"*", "javax.*"},
                         {"*", "jdk.*"},
                         {"*", "sun.*"},
                         {"*", "com.sun.*"},
                         {"*/libjvm.so"},
                         {"*/libjava.so"},
                         {"*/libnio.so"},
                         {"*/libnet.so"}},
      .advice = {{"file *",
                  "Open it in try-with-resources. The streams of Files.lines and Files.list need that too."},
                 {"thread pool-*", "Call shutdown() on the ExecutorService, and then awaitTermination()."},
                 {"thread Timer-*", "Call cancel() on the Timer."},
                 {"process *", "Call destroy() and then waitFor() on the Process."}},
      .exit_rule = ExitRule::joins_threads};
}

}  // namespace leakwatch
