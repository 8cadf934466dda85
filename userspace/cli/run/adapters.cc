#include "cli/run/adapters.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/output.h"
#include "kernel/files.h"

namespace leakwatch {
namespace {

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

}  // namespace

Result<std::string> own_adapter_base() {
  const char* temporary = std::getenv("TMPDIR");
  for (const char* parent : {"/var/tmp", "/tmp", temporary ? temporary : "/dev/shm"}) {
    std::string base = fmt::format("{}/leakwatch-adapters-{}", parent, geteuid());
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

std::vector<Variable> variables_for(const std::string& folder, const InjectionRequest& request) {
  const Injection injection = inject_adapters(folder, std::getenv, request);
  for (const std::string& notice : injection.notices()) print_notice(notice);
  return injection.variables();
}

Result<std::vector<Variable>> variables_for(const std::vector<std::string>& command, bool is_guarded) {
  return own_adapter_base().and_then(install_adapters).map([&](const std::string& folder) {
    return variables_for(folder, {.command = command, .wants_stacks = is_guarded});
  });
}

}  // namespace leakwatch
