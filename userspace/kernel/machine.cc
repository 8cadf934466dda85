#include "kernel/machine.h"

#include <pwd.h>
#include <sys/utsname.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <random>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

Nanos monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

double unix_now() { return to_seconds(std::chrono::system_clock::now().time_since_epoch()); }

std::string host_name() {
  const char* given = std::getenv("LEAKWATCH_HOST_NAME");  // in a container, the kernel's is the container's
  return repair_utf8(given && *given ? given : system_names().nodename);
}

std::string kernel_release() { return system_names().release; }

std::string boot_id() {
  return std::string(trim(read_file("/proc/sys/kernel/random/boot_id", kKiB).value_or("")));
}

std::string user_name(unsigned uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4 * kKiB> strings;
  getpwuid_r(uid, &entry, strings.data(), strings.size(), &found);
  return found ? repair_utf8(found->pw_name) : std::to_string(uid);
}

bool has_ended(int pid) { return kill(pid, 0) != 0 && errno == ESRCH; }

std::string random_id(int digits) {
  std::random_device generator("getentropy");
  std::string id;
  while (std::ssize(id) < digits) id += "0123456789abcdef"[generator() % 16];
  return id;
}

}  // namespace leakwatch
