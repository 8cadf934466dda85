#include "symbolize/live/process_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/nsfs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "model/text.h"
#include "model/units.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxProcFileBytes = 16 * kMiB;
constexpr std::size_t kStateField = 3;  // as proc(5) numbers them
constexpr std::size_t kStartTimeField = 22;

std::string stat_field(std::string_view stat, std::size_t number) {
  const auto name_end = stat.rfind(')');  // the name may hold spaces and brackets
  if (name_end == std::string_view::npos) return {};
  const auto fields = split(stat.substr(name_end + 1), ' ');
  return std::string(number - kStateField < fields.size() ? fields[number - kStateField] : "");
}

// The real, effective and saved ones. A line break in the process's name is escaped there.
std::optional<std::array<unsigned, 3>> ids_in_status(std::string_view status, std::string_view key) {
  const auto at = status.find(key);
  const auto fields = split(status.substr(std::min(at, status.size()), 64), '\t');
  std::array<unsigned, 3> ids{};
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto id = i + 1 < fields.size() ? parse_integer<unsigned>(fields[i + 1]) : std::nullopt;
    if (!id) return std::nullopt;
    ids[i] = *id;
  }
  return ids;
}

}  // namespace

std::optional<ProcessDirectory> ProcessDirectory::open(Identity identity) {
  const auto path = fmt::format("/proc/{}", identity.pid);
  ProcessDirectory process(identity.pid, Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  const std::uint64_t tick_ns = Nanos(1s).count() / sysconf(_SC_CLK_TCK);
  const auto born_ticks = parse_integer<std::uint64_t>(stat_field(process.read("stat"), kStartTimeField));
  if (born_ticks != identity.born_ns / tick_ns) return std::nullopt;
  return process;
}

Fd ProcessDirectory::open_file(const std::string& name) const {
  return Fd(openat(directory_.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string ProcessDirectory::read(const std::string& name) const {
  const Fd file = open_file(name);
  std::string text;
  char chunk[4096];
  for (ssize_t size = 0;
       text.size() < kMaxProcFileBytes && (size = ::read(file.get(), chunk, sizeof chunk)) > 0;) {
    text.append(chunk, size);
  }
  return text;
}

std::string ProcessDirectory::link(const std::string& name) const {
  char target[PATH_MAX];
  const ssize_t size = readlinkat(directory_.get(), name.c_str(), target, sizeof target);
  return size > 0 ? std::string(target, size) : "";
}

std::vector<int> ProcessDirectory::numbers_in(const std::string& directory) const {
  const Fd listing = open_file(directory);
  std::vector<int> numbers;
  alignas(dirent64) char chunk[8192];
  for (ssize_t size = 0; (size = getdents64(listing.get(), chunk, sizeof chunk)) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(chunk + at);
      if (const auto number = parse_integer<int>(entry->d_name)) numbers.push_back(*number);
      at += entry->d_reclen;
    }
  }
  return numbers;
}

char ProcessDirectory::state(int tid) const {
  return stat_field(read(thread_file(tid, "stat")), kStateField)[0];
}

std::string ProcessDirectory::name(int tid) const {
  return repair_utf8(trim(read(thread_file(tid, "comm"))));
}

bool ProcessDirectory::has_live_thread() const {
  return std::ranges::any_of(numbers_in("task"), [&](int tid) {
    const char now = state(tid);
    return now != 0 && now != 'Z' && now != 'X';
  });
}

std::optional<Credentials> ProcessDirectory::credentials() const {
  const std::string status = read("status");
  const auto uids = ids_in_status(status, "\nUid:");
  const auto gids = ids_in_status(status, "\nGid:");
  struct stat memory {};
  if (!uids || !gids || fstatat(directory_.get(), "mem", &memory, 0) != 0) return std::nullopt;

  // The kernel gives root the files of a process that is not dumpable.
  Credentials credentials{*uids, *gids, memory.st_uid == (*uids)[Credentials::effective]};
  if (uid_t owner = 0; ioctl(open_file("ns/user").get(), NS_GET_OWNER_UID, &owner) == 0 && owner != 0)
    credentials.namespace_owner = owner;
  return credentials;
}

int ProcessDirectory::send(int signal) const {
  return syscall(SYS_pidfd_send_signal, directory_.get(), signal, nullptr, 0) == 0 ? 0 : errno;
}

std::string thread_file(int tid, const char* name) { return fmt::format("task/{}/{}", tid, name); }

}  // namespace leakwatch
