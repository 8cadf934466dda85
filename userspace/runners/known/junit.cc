#include <unistd.h>

#include "runners/injection.h"
#include "runners/known/all.h"

namespace leakwatch {
namespace {

// The console launcher, and the processes that Maven and Gradle start for tests.
std::string junit_process(const Launch& launch) {
  if (!runs(launch.program, "java")) return {};
  for (const char* pattern : {"*.ConsoleLauncher", "*junit-platform-console*.jar", "*surefirebooter*.jar",
                              "Gradle Test Executor *", "'Gradle Test Executor *"}) {
    if (!find_argument(launch.program, pattern).empty()) return "junit";
  }
  return {};
}

// The jar is there only if it has been built, with this host's JDK.
void inject_jvm(Injection& injection) {
  const std::string agent = injection.path_of("jvm/agent.jar");
  if (injection.can_be_an_option(agent, R_OK))
    injection.append("JAVA_TOOL_OPTIONS", ' ', "-javaagent:" + agent);
}

}  // namespace

Runner junit_runner() {
  return {.name = "JUnit",
          .process_test = junit_process,
          .resolution = "process",
          .finer = "with a JDK at hand, set the variables that `leakwatch env` prints",
          .inject = inject_jvm};
}

}  // namespace leakwatch
