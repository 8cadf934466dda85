#include "cli/run/adapters.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "cli/output.h"
#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr unsigned kJvmBuildLimitSeconds = 120;

std::string adapters_digest() {
  std::string all;
  for (const EmbeddedFile& file : adapter_files()) all.append(file.path).append(file.content);
  return fmt::format("{:016x}", std::hash<std::string>()(all));
}

// Whatever the umask.
void make_readable_folders(const std::filesystem::path& folder) {
  if (folder == folder.parent_path() || access(folder.c_str(), F_OK) == 0) return;
  make_readable_folders(folder.parent_path());
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);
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

Result<std::string> own_adapter_base() {
  const char* temporary = std::getenv("TMPDIR");
  for (const char* parent : {"/var/tmp", "/tmp", temporary ? temporary : "/dev/shm"}) {
    const std::string base = fmt::format("{}/leakwatch-adapters-{}", parent, geteuid());
    if (mkdir(base.c_str(), 0755) == 0) chmod(base.c_str(), 0755);
    // Anyone can make a folder of this name, and what is in it would run in the suite.
    struct stat found {};
    const bool is_own =
        lstat(base.c_str(), &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid();
    if (is_own && !(found.st_mode & (S_IWGRP | S_IWOTH)) && access(base.c_str(), W_OK) == 0) return base;
  }
  return fail("there is no temporary folder to unpack the adapters in",
              "set TMPDIR to a folder that you can write, or add --no-inject");
}

Result<std::string> install_adapters(const std::string& base) {
  std::error_code ignored;
  const auto folder = std::filesystem::absolute(base, ignored) / adapters_digest();
  for (const EmbeddedFile& file : adapter_files()) {
    const auto path = folder / file.path;
    const mode_t mode = file.content.starts_with("#!") ? 0755 : 0644;
    if (read_file(path, std::ssize(file.content) + 1).value_or("") != file.content) {
      make_readable_folders(path.parent_path());
      if (const auto written = write_file(path, file.content); !written) return fail(written.error());
    }
    chmod(path.c_str(), mode);
  }
  return folder.string();
}

Result<> build_jvm_adapter(const std::string& folder) {
  const std::string sources = folder + "/adapters/jvm";
  const auto is_built = [&] {
    return access((sources + "/agent.jar").c_str(), R_OK) == 0 &&
           access((sources + "/listener.jar").c_str(), R_OK) == 0;
  };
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

Result<std::vector<Variable>> variables_for(const std::vector<std::string>& command, bool is_guarded) {
  return own_adapter_base().and_then(install_adapters).map([&](const std::string& folder) {
    const bool wants_jvm = may_run_jvm_tests(command);
    if (const auto built = wants_jvm ? build_jvm_adapter(folder) : Result<>(); !built)
      print_notice(built.error().message);
    std::vector<Variable> variables = injected_variables(folder, std::getenv);
    if (!wants_jvm) std::erase_if(variables, [](const Variable& v) { return v.name == "JAVA_TOOL_OPTIONS"; });
    for (auto& [name, value] : variables) {
      if (is_guarded && name == "NODE_OPTIONS") value += "  --trace-sigint";  // as its adapter spells it
    }
    return variables;
  });
}

}  // namespace leakwatch
