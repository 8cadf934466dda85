#include "kernel/libc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestMaps = 8 * kMiB;
constexpr Bytes kLargestLibc = 32 * kMiB;
constexpr std::array kLibcNames{"libc.so*", "libc-2.*.so", "ld-musl-*.so*", "libc.musl-*.so*"};

// The path may lead to anything, so it is looked at before it is opened: opening a device has effects.
Result<Libc> open_library(const std::string& path, std::string_view name) {
  const Fd place(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > kLargestLibc) {
    return fail(path + " is not a library");
  }
  Fd file(open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return fail_errno("cannot open " + path);
  return Libc{std::move(file), {status.st_dev, status.st_ino}, repair_utf8(name)};
}

// /proc/PID/maps names a file from the reader's root where it can, as for a chroot, and else from
// the top of the process's mount namespace.
std::optional<Libc> open_mapped(int pid, std::string_view path) {
  const std::string root = fmt::format("/proc/{}/root", pid);
  std::error_code unknown;
  const std::string prefix = std::filesystem::read_symlink(root, unknown);
  if (prefix.size() > 1 && path.starts_with(prefix + "/")) path.remove_prefix(prefix.size());
  auto library = open_library(root + std::string(path), path);
  return library ? std::optional(std::move(*library)) : std::nullopt;
}

std::uint64_t file_offset_of(Elf* elf, const GElf_Sym& symbol) {
  GElf_Shdr code;
  if (!gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &code) || (code.sh_flags & SHF_EXECINSTR) == 0)
    return 0;
  return symbol.st_value - code.sh_addr + code.sh_offset;
}

std::uint64_t function_offset(Elf* elf, std::string_view function) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol); ++index) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name && function.compare(0, function.size(), name, strnlen(name, function.size() + 1)) == 0) {
        return file_offset_of(elf, symbol);
      }
    }
    break;
  }
  return 0;
}

std::string own_libc_path() {
  Dl_info library{};
  if (dladdr(gnu_get_libc_version(), &library) && library.dli_fname) return library.dli_fname;
  // The self-contained program has none, so it takes the one that the host's programs run with.
  utsname host{};
  uname(&host);
  for (const char* place :
       {"/lib/{}-linux-gnu/libc.so.6", "/lib64/libc.so.6", "/usr/lib/libc.so.6", "/lib/ld-musl-{}.so.1"}) {
    std::string path = fmt::format(fmt::runtime(place), std::string_view(host.machine));
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return "";
}

}  // namespace

Result<Libc> open_own_libc() {
  std::error_code unknown;
  const std::string path = std::filesystem::canonical(own_libc_path(), unknown);
  if (path.empty()) return fail("the host has no shared C library in the usual places");
  return open_library(path, path);
}

std::optional<Libc> open_libc_of(int pid) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid), kLargestMaps).value_or("");
  for (const std::string_view line : split(maps, '\n')) {
    const std::string_view path = line.substr(std::min(line.find('/'), line.size()));
    if (std::ranges::any_of(kLibcNames,
                            [&](const char* name) { return glob_match(name, base_name(path)); })) {
      return open_mapped(pid, path);
    }
  }
  return std::nullopt;
}

// The file is read, not mapped: its owner could truncate it, and a mapping would then fault.
Result<EnvironmentCalls> find_environment_calls(int library) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(library, ELF_C_READ, nullptr), elf_end);
  if (gelf_getclass(elf.get()) != ELFCLASS64) return fail("its C library is not a 64-bit one");
  const EnvironmentCalls calls{function_offset(elf.get(), "setenv"), function_offset(elf.get(), "unsetenv")};
  if (calls.setenv_offset == 0 || calls.unsetenv_offset == 0) return fail("its C library has no setenv");
  return calls;
}

}  // namespace leakwatch
