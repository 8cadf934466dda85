#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "model/fd.h"
#include "model/text.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr int kMaxDepth = 128;
constexpr std::string_view kOtherProjectSettingsName = ".leakwatch.yml";
constexpr const char* kOtherHostSettingsPath = "/etc/leakwatch/leakwatch.yml";

auto both_spellings(std::string_view path) {
  return fail(fmt::format("{} has a twin that ends in .yml", printable(path)), "keep one of the two");
}

Bytes host_memory() { return Bytes{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

std::string path_of_descriptor(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

struct stat status_of(int fd) {
  struct stat status {};
  fstat(fd, &status);
  return status;
}

bool same_file(int a, int b) {
  const struct stat first = status_of(a);
  const struct stat second = status_of(b);
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// Reads a byte past the limit at most, which is enough for the parser to refuse it.
Result<SettingsFile> read_settings(const std::string& path, std::string shown_path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  std::string text(kMaxSettingsBytes + 1, '\0');
  std::size_t size = 0;
  while (size < text.size()) {
    const ssize_t count = file ? read(file.get(), &text[size], text.size() - size) : -1;
    if (count == 0) break;
    if (count < 0) return fail_errno("cannot read " + printable(shown_path));
    size += count;
  }
  text.resize(size);
  return SettingsFile{std::move(shown_path), std::move(text)};
}

// Walks up from a directory by descriptor, so that a rename cannot lead it astray.
class ProjectSearch {
 public:
  ProjectSearch(const Workplace& place, bool privileged) : place_(place), privileged_(privileged) {}

  Result<RunSettings> load() const {
    Fd folder(openat(place_.directory, ".", O_PATH | O_CLOEXEC));
    for (int depth = 0; folder && depth < kMaxDepth; ++depth) {
      const Fd file = open_in(folder, kProjectSettingsName);
      const Fd other = open_in(folder, kOtherProjectSettingsName);
      if (file && other) return both_spellings(shown_path(folder, kProjectSettingsName));
      if (file) return read(file, shown_path(folder, kProjectSettingsName));
      if (other) return read(other, shown_path(folder, kOtherProjectSettingsName));
      if (is_top(folder)) break;
      folder = Fd(openat(folder.get(), "..", O_PATH | O_CLOEXEC));
    }
    return no_project_settings();
  }

 private:
  Fd open_in(const Fd& folder, std::string_view name) const {
    Fd file(
        openat(folder.get(), std::string(name).c_str(), O_PATH | O_CLOEXEC | (privileged_ ? O_NOFOLLOW : 0)));
    return file && belongs_to_project(file) ? std::move(file) : Fd();
  }

  // Anyone can put a file in /tmp, and its ceilings would stop the runs of everyone below it.
  bool belongs_to_project(const Fd& file) const {
    const uid_t owner = status_of(file.get()).st_uid;
    return owner == 0 || owner == place_.user || owner == status_of(place_.directory).st_uid;
  }

  bool is_top(const Fd& folder) const {
    struct stat unused {};
    return same_file(folder.get(), place_.root) ||
           fstatat(folder.get(), ".git", &unused, AT_SYMLINK_NOFOLLOW) == 0;
  }

  static std::string shown_path(const Fd& folder, std::string_view name) {
    std::error_code unknown;
    return std::filesystem::read_symlink(path_of_descriptor(folder.get()), unknown) / name;
  }

  Result<RunSettings> read(const Fd& file, const std::string& path) const {
    const struct stat status = status_of(file.get());
    if (!S_ISREG(status.st_mode)) return fail(printable(path) + " is not a regular file");
    // An error quotes the file, so it must not be one that the user could not have read.
    const bool readable = place_.user == 0 || status.st_uid == place_.user || (status.st_mode & S_IROTH) != 0;
    if (privileged_ && !readable) return fail_errno("cannot read " + printable(path), EACCES);
    return read_settings(path_of_descriptor(file.get()), path).and_then([](const SettingsFile& found) {
      return parse_project_settings(found, host_memory());
    });
  }

  Workplace place_;
  bool privileged_;
};

}  // namespace

Result<HostSettings> load_host_settings(const std::string& path) {
  const bool has_other = path.empty() && access(kOtherHostSettingsPath, F_OK) == 0;
  if (has_other && access(std::string(kHostSettingsPath).c_str(), F_OK) == 0)
    return both_spellings(kHostSettingsPath);
  const std::string chosen = has_other      ? kOtherHostSettingsPath
                             : path.empty() ? std::string(kHostSettingsPath)
                                            : path;
  const auto file = read_settings(chosen, chosen);
  if (file) return parse_host_settings(*file, host_memory());
  if (path.empty() && file.error().code == ENOENT) return HostSettings{};
  return fail(file.error());
}

Result<RunSettings> load_project_settings(const std::string& directory) {
  const Fd start(open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const Fd root(open("/", O_PATH | O_CLOEXEC));
  return ProjectSearch({start.get(), root.get(), getuid()}, false).load();
}

Result<RunSettings> load_project_settings(const Workplace& place) {
  return ProjectSearch(place, true).load();
}

}  // namespace leakwatch
