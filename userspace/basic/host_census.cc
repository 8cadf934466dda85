#include "basic/host_census.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "basic/numbered_folder.h"
#include "basic/proc_text.h"
#include "host/polled_file.h"
#include "model/text.h"

namespace leakwatch {
namespace {

std::vector<int> all_pids() { return NumberedFolder("/proc").list().value_or(std::vector<int>()); }

std::optional<ProcStat> stat_of(int pid) {
  return parse_stat(PolledFile(fmt::format("/proc/{}/stat", pid)).read());
}

}  // namespace

std::vector<CensusRow> take_host_census() {
  std::vector<CensusRow> rows;
  for (const int pid : all_pids()) {
    const ProcStat stat = stat_of(pid).value_or(ProcStat{});
    if (stat.mapped_bytes == 0) continue;  // a zombie, or the kernel's own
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
  }
  return rows;
}

std::vector<int> ChildrenByCensus::of(int parent_pid) {
  if (!by_parent_) take();
  return (*by_parent_)[parent_pid];
}

void ChildrenByCensus::take() {
  auto& by_parent = by_parent_.emplace();
  std::set<int> known = std::exchange(elders_, {});
  for (const int pid : all_pids()) {
    if (elders_.insert(known.extract(pid)).inserted) continue;
    const auto stat = stat_of(pid);
    if (stat && stat->born_ns < since_ns_) elders_.insert(pid);
    if (stat) by_parent[stat->parent_pid].push_back(pid);
  }
}

}  // namespace leakwatch
