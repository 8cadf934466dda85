#include "runners/runtime.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "model/text.h"
#include "runners/injection.h"
#include "runners/jvm/build.h"
#include "runners/printed_stacks.h"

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

// Compiling takes seconds, and the JVM announces the variable on stderr, so other suites are spared both.
bool may_run_jvm_tests(const std::vector<std::string>& command) {
  constexpr std::array kPrograms{"java", "mvn*", "gradle*", "ant", "sbt", "junit*"};
  constexpr std::array kProjectFiles{"pom.xml", "build.gradle", "build.gradle.kts", "build.xml", "build.sbt"};
  for (const std::string& argument : command) {
    for (const std::string_view word : split(argument, ' ')) {
      if (std::ranges::any_of(kPrograms, [&](const char* name) { return glob_match(name, base_name(word)); }))
        return true;
    }
  }
  return std::ranges::any_of(kProjectFiles, [](const char* name) { return access(name, F_OK) == 0; });
}

void inject_jvm(Injection& injection) {
  const std::vector<std::string>& command = injection.request().command;
  if (!command.empty() && !may_run_jvm_tests(command)) return;
  if (const auto built = build_jvm_adapter(injection.path_of("jvm/adapter")); !built)
    injection.add_notice(built.error().message);
  const std::string agent = injection.path_of("jvm/adapter/agent.jar");
  if (injection.can_be_an_option(agent, R_OK))
    injection.append("JAVA_TOOL_OPTIONS", ' ', "-javaagent:" + agent);
  // A daemon that is already running is no descendant of the run, and nor are the tests that it starts.
  if (!command.empty()) injection.append("GRADLE_OPTS", ' ', "-Dorg.gradle.daemon=false");
}

}  // namespace

Runtime jvm_runtime() {
  return {.name = "JVM",
          .programs = {"java"},
          .has_collector = true,
          .own_threads = {"C1 Compiler*", "C2 Compiler*", "JVMCI*", "GC Thread*", "G1 *", "ZWorker*",
                          "Shenandoah*", "Attach Listener", "process reaper*", "ForkJoinPool*", "Cleaner-*",
                          "Keep-Alive-*", "CompletableFutu*", "VirtualThread-*", "junit-jupiter-*",
                          "leakwatch*", "JFR *"},
          .heap_limit_phrases = {"OutOfMemoryError"},
          .stack_signal = SIGQUIT,
          .stack_end_phrases = {"JNI global ref"},
          .printed_thread = quoted_thread_in,
          .printed_frame = at_frame_in,
          .runners = {{"JUnit", junit_process, "process",
                       "with a JDK at hand, set the variables that `leakwatch env` prints"}},
          .rules = {{"junit", "java *org.junit.platform.console.ConsoleLauncher *"},
                    {"junit", "java *junit-platform-console*"},
                    {"junit", "java *surefirebooter*"},
                    {"junit", "java *Gradle Test Executor *"}},
          .inject = inject_jvm};
}

}  // namespace leakwatch
