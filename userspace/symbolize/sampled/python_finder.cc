#include "symbolize/sampled/python_finder.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "model/text.h"
#include "symbolize/live/mapped_files.h"
#include "symbolize/python/layout.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxPythonsKnown = 256;
constexpr Nanos kInspectionLimit = 3s;
constexpr Nanos kSecondInspectionLimit = 10s;

}  // namespace

Result<std::optional<python_layout>> PythonFinder::layout_in(int pid, const MappedCode& code) {
  Mapping mapping = code.mapping();
  const Fd file = open_mapped_file(pid, mapping, code.file->inode());
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return std::nullopt;
  mapping.fd = file.get();

  const Version version{status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                        code.offset};
  if (!known_.contains(version)) {
    if (known_.size() >= kMaxPythonsKnown) known_.clear();
    auto inspected = inspect_(mapping, kInspectionLimit);
    if (!inspected) inspected = inspect_(mapping, kSecondInspectionLimit);
    if (!inspected) return fail(inspected.error());
    known_[version] = inspected->layout;
    if (!inspected->why_not.empty())
      spdlog::warn("no Python frames from {}: {}", printable(mapping.path), printable(inspected->why_not));
  }
  const auto& layout = known_[version];
  return layout ? std::optional(relocated(*layout, code.start)) : std::nullopt;
}

}  // namespace leakwatch
