#include "agent/ports/proc_reader.h"

#include "host/cgroup_memory.h"
#include "host/processes.h"
#include "host/waits.h"
#include "judge/findings/patterns.h"
#include "kernel/machine.h"
#include "kernel/sharing.h"
#include "model/text.h"
#include "settings/job.h"
#include "symbolize/sampled/naming.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {
namespace {

constexpr Nanos kDumpLimit = 3s;
constexpr Nanos kNamingLimitInAlert = 3s;
constexpr std::size_t kMaxHandlesRead = 100'000;
constexpr std::size_t kMaxHandleGroups = 20;
constexpr std::size_t kOutsiderCommandLength = 300;

}  // namespace

template <typename Answer, typename Read>
void ProcReader::read(JobTag tag, Read read, Then<Answer> then) {
  executor_.submit_or(tag, std::move(read), std::move(then), Answer());
}

template <typename Value, typename ReadOne>
void ProcReader::read_each(JobLane lane, std::vector<int> pids, ReadOne read_one, Then<ByPid<Value>> then) {
  auto read_all = [pids = std::move(pids), read_one] {
    ByPid<Value> values;
    for (const int pid : pids) {
      if (std::optional<Value> value = read_one(pid)) values[pid] = std::move(*value);
    }
    return values;
  };
  read({lane}, std::move(read_all), std::move(then));
}

void ProcReader::dump_stacks(DumpRequest request, Then<Dump> then) {
  const unsigned user = request.viewer.uid;
  auto dump = [request = std::move(request), deadline = monotonic_now() + kDumpLimit] {
    return leakwatch::dump_stacks(request, std::max<Nanos>(deadline - monotonic_now(), 100ms));
  };
  read({JobLane::stacks, user}, std::move(dump), std::move(then));
}

void ProcReader::name_origins(std::vector<OriginRef> origins, Then<OriginNames> then) {
  auto name = [origins = std::move(origins)] {
    return leakwatch::name_origins(origins, kNamingLimitInAlert);
  };
  read({JobLane::symbols}, std::move(name), std::move(then));
}

void ProcReader::measure_sharing(std::vector<int> pids, Then<ByPid<SharingMeasured>> then) {
  read_each(JobLane::measuring, std::move(pids), &leakwatch::measure_sharing, std::move(then));
}

void ProcReader::read_handles(std::vector<int> pids, Then<ByPid<std::vector<HandleGroup>>> then) {
  const auto groups_of = [](int pid) {
    return group_handles(read_open_handles(pid, kMaxHandlesRead), kMaxHandleGroups);
  };
  read_each(JobLane::processes, std::move(pids), groups_of, std::move(then));
}

void ProcReader::read_waits(std::vector<int> pids, Then<WaitsByPid> then) {
  read_each(JobLane::processes, std::move(pids), &leakwatch::read_waits, std::move(then));
}

void ProcReader::read_profiles(std::vector<int> pids, Then<ByPid<ProcessProfile>> then) {
  const auto profile_of = [this](int pid) {
    const Program program = read_program(pid);
    return ProcessProfile{repair_utf8(program.path),
                          masked_command(program.arguments, kOutsiderCommandLength),
                          memory_cgroups_.above(pid)};
  };
  read_each(JobLane::processes, std::move(pids), profile_of, std::move(then));
}

void ProcReader::read_pids_max(std::vector<int> pids, Then<ByPid<Limit>> then) {
  read_each(
      JobLane::cgroups, std::move(pids), [this](int pid) { return limits_.tightest_pids_max(pid); },
      std::move(then));
}

void ProcReader::read_limit(LimitedResource resource, std::vector<int> pids,
                            Then<std::optional<Limit>> then) {
  read(
      {JobLane::cgroups},
      [this, resource, pids = std::move(pids)] { return limits_.limit_on(resource, pids); }, std::move(then));
}

void ProcReader::read_cgroups_of_kill(const MemoryKill& kill, std::vector<Cgroup> last_known,
                                      const MemorySample& host, Then<std::vector<CgroupAtKill>> then) {
  auto locate = [this, victim = kill.victim.pid, actor = kill.actor.pid, last_known = std::move(last_known),
                 host] {
    std::vector<Cgroup> above = memory_cgroups_.above(victim);
    if (above.size() <= 1) above = last_known;  // version 1 shows the dying at its top
    if (above.size() <= 1) above = memory_cgroups_.above(actor);
    std::vector<CgroupAtKill> groups;
    groups.reserve(above.size());
    for (const Cgroup& group : above) groups.push_back({group.path, CgroupMemoryReader(group).read(host)});
    return groups;
  };
  read({JobLane::cgroups}, std::move(locate), std::move(then));
}

}  // namespace leakwatch
