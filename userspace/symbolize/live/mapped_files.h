#pragma once

#include <map>
#include <vector>

#include "symbolize/image.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {

inline constexpr std::size_t kMaxMappingsOfProcess = 1024;

struct ListedMapping {
  Mapping mapping;
  std::string device;
  std::uint64_t inode = 0;
};

std::vector<ListedMapping> list_code_mappings(const ProcessDirectory& process, int tid);

// Opens a path for reading if it is the regular file with that inode. Whatever else a watched
// process may have put there, such as a device or a FIFO, is never opened.
Fd open_if_inode(const std::string& path, std::uint64_t inode);

// Opens the file behind a mapping of a live process, even one that is deleted or in a container.
Fd open_mapped_file(int pid, const Mapping& mapping, std::uint64_t inode);

// Owns the files that processes have mapped for execution, each opened once.
class MappedFiles {
 public:
  std::vector<Mapping> mappings_of(const ProcessDirectory& process, int tid, const Memory& memory);

 private:
  std::map<std::string, Fd> files_;
};

}  // namespace leakwatch
