#include "host/processes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "host/polled_file.h"
#include "model/fd.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kCommandBytesRead = 4096;

// A link reads "/a/path", "socket:[12]", "anon_inode:[eventfd]" or "anon_inode:inotify".
Handle handle_of_link(std::string_view link) {
  constexpr std::string_view kDeleted = " (deleted)";
  constexpr std::string_view kAnonymous = "anon_inode:";
  if (link.starts_with('/')) {
    if (link.ends_with(kDeleted))
      return {"deleted file", repair_utf8(link.substr(0, link.size() - kDeleted.size()))};
    return {link.starts_with("/dev/") && !link.starts_with("/dev/shm/") ? "device" : "file",
            repair_utf8(link)};
  }
  if (link.starts_with(kAnonymous)) link.remove_prefix(kAnonymous.size());
  if (link.starts_with('[')) link.remove_prefix(1);
  const auto inode = leading_number(link.substr(link.find('[') + 1));
  return {repair_utf8(link.substr(0, link.find_first_of(":]"))),
          {},
          static_cast<std::uint64_t>(inode.value_or(0))};
}

std::optional<int> last_number_in_status(int pid, std::string_view key) {
  PolledFile status(fmt::format("/proc/{}/status", pid));
  for (const std::string_view line : split(status.read(), '\n')) {
    if (line.starts_with(key)) return parse_integer<int>(line.substr(line.rfind('\t') + 1));
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> list_pids() {
  std::vector<int> pids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error); !error && entry != end(entry);
       entry.increment(error)) {
    if (const auto pid = parse_integer<int>(entry->path().filename().native())) pids.push_back(*pid);
  }
  return pids;
}

std::optional<unsigned> owner_of_process(int pid) {
  struct stat status {};
  return stat(fmt::format("/proc/{}", pid).c_str(), &status) == 0 ? std::optional(status.st_uid)
                                                                  : std::nullopt;
}

std::optional<int> parent_of_process(int pid) { return last_number_in_status(pid, "PPid:"); }

std::string pid_namespace_of(int pid) {
  std::error_code ignored;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/ns/pid", pid), ignored);
}

std::optional<int> pid_in_own_namespace(int pid) { return last_number_in_status(pid, "NSpid:"); }

Program read_program(int pid) {
  const std::string folder = fmt::format("/proc/{}/", pid);
  std::error_code ignored;
  Program program{.path = std::filesystem::read_symlink(folder + "exe", ignored)};
  std::string words(kCommandBytesRead, '\0');
  const Fd file(::open((folder + "cmdline").c_str(), O_RDONLY | O_CLOEXEC));
  if (file && ::read(file.get(), words.data(), words.size()) > 0) {
    for (const std::string_view word : split(words, '\0')) program.arguments.emplace_back(word);
  }
  return program;
}

std::vector<Handle> read_open_handles(int pid, std::size_t most) {
  std::vector<Handle> handles;
  std::error_code error;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error);
  for (; !error && entry != end(entry) && handles.size() < most; entry.increment(error)) {
    std::error_code closed;
    const std::string link = std::filesystem::read_symlink(entry->path(), closed);
    if (!closed) handles.push_back(handle_of_link(link));
  }
  return handles;
}

}  // namespace leakwatch
