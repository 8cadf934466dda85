#include "kernel/python_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestMaps = 8 * kMiB;
constexpr Bytes kLargestPython = 512 * kMiB;

// The path may lead to anything, so it is looked at before it is opened: opening a device has effects.
std::optional<PythonFile> open_regular(const std::string& path, std::string_view name, int flags = 0) {
  const Fd place(open(path.c_str(), O_PATH | O_CLOEXEC | flags));
  struct stat status {};
  if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > kLargestPython)
    return std::nullopt;
  Fd file(open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return std::nullopt;
  return PythonFile{std::move(file), version_of(status), repair_utf8(name)};
}

// /proc/PID/maps names a file from the reader's root where it can, as for a chroot, and else from
// the top of the process's mount namespace.
std::optional<PythonFile> open_mapped(int pid, std::string_view path) {
  const std::string root = fmt::format("/proc/{}/root", pid);
  std::error_code unknown;
  const std::string prefix = std::filesystem::read_symlink(root, unknown);
  if (prefix.size() > 1 && path.starts_with(prefix + "/")) path.remove_prefix(prefix.size());
  return open_regular(root + std::string(path), path, O_NOFOLLOW);
}

}  // namespace

FileVersion version_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

bool is_named_like_python(std::string_view path) {
  const auto name = base_name(path);
  return name.starts_with("python") || name.starts_with("libpython");
}

std::optional<PythonFile> open_python_of(int pid) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid), kLargestMaps).value_or("");
  if (maps.find("python") == std::string::npos) return std::nullopt;
  bool has_extension_module = false;
  for (const std::string_view line : split(maps, '\n')) {
    const std::string_view path = line.substr(std::min(line.find('/'), line.size()));
    if (glob_match("libpython3.*.so*", base_name(path))) return open_mapped(pid, path);
    has_extension_module = has_extension_module || glob_match("*.cpython-3*.so", path);
  }
  const std::string program = fmt::format("/proc/{}/exe", pid);
  std::error_code unknown;
  const std::string name = std::filesystem::read_symlink(program, unknown);
  return has_extension_module || is_named_like_python(name) ? open_regular(program, name) : std::nullopt;
}

std::optional<PythonFile> open_system_python() {
  return open_regular("/usr/bin/python3", "/usr/bin/python3");
}

}  // namespace leakwatch
