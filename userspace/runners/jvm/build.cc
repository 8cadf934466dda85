#include "runners/jvm/build.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace leakwatch {
namespace {

constexpr unsigned kJvmBuildLimitSeconds = 120;

[[noreturn]] void become_jvm_build(const std::string& sources, const std::string& scratch) {
  const int null = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, stream);
  unsetenv("JAVA_TOOL_OPTIONS");
  alarm(kJvmBuildLimitSeconds);
  const char* home = std::getenv("JAVA_HOME");
  const std::string java = home && *home ? std::string(home) + "/bin/java" : "java";
  execlp(java.c_str(), java.c_str(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
         (sources + "/Build.java").c_str(), sources.c_str(), scratch.c_str(), nullptr);
  _exit(EXIT_FAILURE);
}

}  // namespace

Result<> build_jvm_adapter(const std::string& sources) {
  const auto is_built = [&] { return access((sources + "/agent.jar").c_str(), R_OK) == 0; };
  if (is_built()) return {};
  std::string scratch = sources + "/build-XXXXXX";
  if (!mkdtemp(scratch.data())) return fail_errno("cannot build the JVM's adapter in " + sources);
  const pid_t builder = fork();
  if (builder == 0) become_jvm_build(sources, scratch);
  if (builder > 0) waitpid(builder, nullptr, 0);
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  if (is_built()) return {};
  return fail(
      "JUnit's tests will not be told apart: its adapter needs a JDK of version 11 or later, "
      "on PATH or at JAVA_HOME");
}

}  // namespace leakwatch
