#include "basic/host_census.h"

#include <fmt/core.h>

#include <filesystem>

#include "basic/numbered_folder.h"
#include "basic/proc_text.h"
#include "host/polled_file.h"
#include "model/text.h"

namespace leakwatch {
namespace {

template <typename Visit>
void each_process(Visit visit) {
  for (const int pid : NumberedFolder("/proc").list().value_or(std::vector<int>())) {
    if (const auto stat = parse_stat(PolledFile(fmt::format("/proc/{}/stat", pid)).read())) visit(pid, *stat);
  }
}

}  // namespace

std::vector<CensusRow> take_host_census() {
  std::vector<CensusRow> rows;
  each_process([&](int pid, const ProcStat& stat) {
    if (stat.mapped_bytes == 0) return;  // a zombie, or the kernel's own
    const ProcStatus status = parse_status(PolledFile(fmt::format("/proc/{}/status", pid)).read());
    std::error_code hidden;
    const std::string path = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), hidden);
    rows.push_back({.pid = pid,
                    .parent_pid = stat.parent_pid,
                    .born_ns = stat.born_ns,
                    .uid = status.uid,
                    .threads = stat.threads,
                    .forked_only = stat.forked_only,
                    .memory_bytes = status.memory_bytes,
                    .title = stat.title,
                    .program = hidden ? stat.title : repair_utf8(base_name(path))});
  });
  return rows;
}

std::vector<int> children_by_census(int parent_pid) {
  std::vector<int> children;
  each_process([&](int pid, const ProcStat& stat) {
    if (stat.parent_pid == parent_pid) children.push_back(pid);
  });
  return children;
}

}  // namespace leakwatch
