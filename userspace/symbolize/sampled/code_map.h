#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "symbolize/image.h"

namespace leakwatch {

// A file that processes run code from. It is kept open while any stack needs it, since by the end of
// the run it may be deleted, or its container gone.
class CodeFile {
 public:
  CodeFile(std::string path, std::uint64_t inode) : path_(std::move(path)), inode_(inode) {}
  CodeFile(const CodeFile&) = delete;
  CodeFile& operator=(const CodeFile&) = delete;
  ~CodeFile();

  const std::string& path() const { return path_; }
  std::uint64_t inode() const { return inode_; }
  int fd() const { return fd_; }  // -1 until it has been opened

  // It may wait for a disk.
  void open(int pid, const Mapping& where);

 private:
  const std::string path_;
  const std::uint64_t inode_;
  std::atomic<int> fd_ = -1;
};

struct MappedCode {
  Address start = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::shared_ptr<CodeFile> file;

  Mapping mapping() const { return {start, end, offset, file->path(), file->fd()}; }
};

// The executable mappings of one process, in order and apart.
class CodeMap {
 public:
  // Replaces whatever it overlaps.
  void add(MappedCode code);
  const MappedCode* find(Address address) const;

 private:
  std::vector<MappedCode> ranges_;
};

}  // namespace leakwatch
