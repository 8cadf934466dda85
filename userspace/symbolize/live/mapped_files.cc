#include "symbolize/live/mapped_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "model/text.h"
#include "model/units.h"

namespace leakwatch {
namespace {

// The vDSO is a whole ELF file that exists only in memory.
Fd copy_vdso(const Mapping& mapping, const Memory& memory) {
  std::string image(std::min<Bytes>(mapping.end - mapping.start, kMiB), '\0');
  Fd file(memfd_create("vdso", MFD_CLOEXEC));
  const bool copied = memory(mapping.start, image) && write(file.get(), image.data(), image.size()) > 0;
  return copied ? std::move(file) : Fd();
}

}  // namespace

Fd open_if_inode(const std::string& path, std::uint64_t inode) {
  const Fd place(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != inode) return {};
  return Fd(open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Fd open_mapped_file(int pid, const Mapping& mapping, std::uint64_t inode) {
  // map_files takes a capability that root/ does not.
  Fd file =
      open_if_inode(fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.end), inode);
  return file ? std::move(file) : open_if_inode(fmt::format("/proc/{}/root{}", pid, mapping.path), inode);
}

std::vector<ListedMapping> list_code_mappings(const ProcessDirectory& process, int tid) {
  enum Column { range, permissions, offset, device, inode, path };
  const auto hex = [](std::string_view text) { return parse_integer<std::uint64_t>(text, 16).value_or(0); };
  const std::string maps = process.read(thread_file(tid, "maps"));
  std::vector<ListedMapping> listed;
  for (const auto line : split(maps, '\n')) {
    const auto columns = split(line, ' ');
    if (columns.size() <= path || !contains(columns[permissions], "x")) continue;
    const auto dash = columns[range].find('-');
    listed.push_back({{hex(columns[range].substr(0, dash)), hex(columns[range].substr(dash + 1)),
                       hex(columns[offset]), std::string(line.substr(columns[path].data() - line.data()))},
                      std::string(columns[device]),
                      parse_integer<std::uint64_t>(columns[inode]).value_or(0)});
    if (listed.size() == kMaxMappingsOfProcess) break;
  }
  return listed;
}

std::vector<Mapping> MappedFiles::mappings_of(const ProcessDirectory& process, int tid,
                                              const Memory& memory) {
  std::vector<Mapping> mappings;
  for (auto& [mapping, device, inode] : list_code_mappings(process, tid)) {
    Fd& file = files_[fmt::format("{} {} {}", device, inode, mapping.path)];
    if (!file)
      file = mapping.path == "[vdso]" ? copy_vdso(mapping, memory) : open_mapped_file(tid, mapping, inode);
    mapping.fd = file.get();
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace leakwatch
