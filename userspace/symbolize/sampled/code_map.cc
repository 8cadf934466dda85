#include "symbolize/sampled/code_map.h"

#include <algorithm>

#include "symbolize/live/mapped_files.h"

namespace leakwatch {
namespace {

// The agent needs descriptors for more important things.
constexpr int kMaxCodeFilesOpen = 256;
std::atomic<int> code_files_open = 0;

}  // namespace

CodeFile::~CodeFile() {
  if (Fd(fd_.load())) --code_files_open;
}

void CodeFile::open(int pid, const Mapping& where) {
  if (fd_ >= 0 || code_files_open >= kMaxCodeFilesOpen) return;
  Fd file = open_mapped_file(pid, where, inode_);
  if (!file) file = open_if_inode(path_, inode_);  // the process may have gone
  if (int none = -1; file && fd_.compare_exchange_strong(none, file.get())) {
    file.release();
    ++code_files_open;
  }
}

void CodeMap::add(MappedCode code) {
  std::erase_if(ranges_, [&](const MappedCode& old) { return old.start < code.end && code.start < old.end; });
  if (ranges_.size() >= kMaxMappingsOfProcess) return;
  const auto place = std::ranges::upper_bound(ranges_, code.start, {}, &MappedCode::start);
  ranges_.insert(place, std::move(code));
}

const MappedCode* CodeMap::find(Address address) const {
  const auto range = std::ranges::upper_bound(ranges_, address, {}, &MappedCode::end);
  return range != ranges_.end() && range->start <= address ? &*range : nullptr;
}

}  // namespace leakwatch
