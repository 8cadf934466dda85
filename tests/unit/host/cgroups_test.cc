#include <doctest/doctest.h>

#include "host/cgroup_memory.h"
#include "host/fake_root.h"
#include "host/host_memory.h"
#include "host/limits.h"

namespace leakwatch {
namespace {

constexpr const char* kUnifiedMount =
    "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
const MemorySample kRoomyHost{.capacity_bytes = 64 * kGiB, .swap_room_bytes = 8 * kGiB};

std::vector<std::string> paths_above(const FakeRoot& root, int pid) {
  std::vector<std::string> paths;
  for (const Cgroup& group : CgroupTree("memory", root.path()).above(pid)) {
    paths.push_back(group.path + " at " + group.directory.substr(root.path().size()));
  }
  return paths;
}

TEST_CASE("cgroups: every group above a process, in version 2") {
  const FakeRoot root;
  root.write("/proc/self/mountinfo", kUnifiedMount);
  root.write("/proc/7/cgroup", "0::/ci/job:1\n");
  root.write("/proc/8/cgroup", "0::/../elsewhere\n");
  CHECK(paths_above(root, 7) == std::vector<std::string>{"/ci/job:1 at /sys/fs/cgroup/ci/job:1",
                                                         "/ci at /sys/fs/cgroup/ci", "/ at /sys/fs/cgroup"});
  CHECK(paths_above(root, 8).empty());
  CHECK(paths_above(root, 9).empty());
}

TEST_CASE("cgroups: version 1 wins where it has the controller, and a container sees only its own part") {
  const FakeRoot root;
  root.write(
      "/proc/self/mountinfo",
      std::string(kUnifiedMount) + "31 1 0:27 /docker/a /cg\\040mem rw - cgroup cgroup rw,cpu,memory\n");
  root.write("/proc/7/cgroup", "5:pids:/x\n4:cpu,memory:/docker/a/job\n0::/y\n");
  root.write("/proc/8/cgroup", "4:cpu,memory:/docker/ab\n");
  CHECK(paths_above(root, 7) ==
        std::vector<std::string>{"/docker/a/job at /cg mem/job", "/docker/a at /cg mem"});
  CHECK(paths_above(root, 8).empty());
}

TEST_CASE("cgroups: version 2 memory") {
  const FakeRoot root;
  for (const auto& [name, text] :
       {std::pair{"max", "1000\n"},
        {"high", "max\n"},
        {"current", "990\n"},
        {"swap.max", "100\n"},
        {"swap.current", "30\n"},
        {"pressure", "some avg10=1.00 total=9\n"},
        {"stat",
         "anon 200\nfile 760\nkernel 30\nshmem 60\nanon_thp 1\ninactive_file 600\nactive_file 100\n"
         "slab_reclaimable 20\nworkingset_refault_file 2\n"}}) {
    root.write(std::string("/memory.") + name, text);
  }
  CgroupMemoryReader reader({CgroupVersion::v2, "/job", root.path()});
  const MemorySample sample = reader.read(kRoomyHost).value();
  CHECK(sample.held_bytes == 200 + 60 + 10 + 30);
  CHECK(sample.available_bytes == 10 + 20 + 700);
  CHECK(sample.swap_room_bytes == 70);
  CHECK(sample.swapped_out_bytes == 0);
  CHECK(sample.stalled == 9us);
  CHECK(!sample.throttles);

  root.write("/memory.high", "995\n");
  root.write("/memory.swap.current", "45\n");
  const MemorySample later = reader.read({.capacity_bytes = kGiB}).value();
  CHECK(later.capacity_bytes == 995);
  CHECK(later.throttles);
  CHECK(later.swapped_out_bytes == 15);
  CHECK(later.swap_room_bytes == 0);  // the host has none

  root.write("/memory.high", "max\n");
  root.write("/memory.max", "max\n");
  CHECK(!reader.read(kRoomyHost));
}

TEST_CASE("cgroups: version 1 memory") {
  const FakeRoot root;
  for (const auto& [name, text] :
       {std::pair{"limit_in_bytes", "1000\n"},
        {"usage_in_bytes", "900\n"},
        {"memsw.limit_in_bytes", "1500\n"},
        {"swappiness", "60\n"},
        {"stat",
         "rss 1\ntotal_rss 300\ntotal_rss_huge 5\ntotal_shmem 50\ntotal_swap 100\ntotal_pgmajfault 3\n"
         "total_inactive_file 400\ntotal_active_file 150\n"}}) {
    root.write(std::string("/memory.") + name, text);
  }
  CgroupMemoryReader reader({CgroupVersion::v1, "/job", root.path()});
  const MemorySample sample = reader.read(kRoomyHost).value();
  CHECK(sample.held_bytes == 450);
  CHECK(sample.available_bytes == 650);
  CHECK(sample.swap_room_bytes == 400);
  CHECK(sample.refaulted_bytes == 3 * page_bytes());
  CHECK(!sample.stalled);

  root.write("/memory.swappiness", "0\n");
  CHECK(reader.read(kRoomyHost)->swap_room_bytes == 0);
  root.write("/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK(!reader.read(kRoomyHost));
}

TEST_CASE("limits: a refused fork is put down to the limit that is full") {
  const FakeRoot root;
  root.write("/proc/self/mountinfo", kUnifiedMount);
  root.write("/proc/7/cgroup", "0::/ci/job\n");
  root.write("/proc/7/limits", "Limit  Soft Limit  Hard Limit\nMax processes   200   900   processes\n");
  root.write("/proc/loadavg", "0.1 0.2 0.3 2/700 99\n");
  root.write("/proc/sys/kernel/threads-max", "60000\n");
  root.write("/sys/fs/cgroup/ci/job/pids.max", "500\n");
  root.write("/sys/fs/cgroup/ci/job/pids.current", "100\n");
  const LimitReader limits(root.path());
  CHECK(limits.limit_on(LimitedResource::tasks, {7})->kind == LimitKind::user_processes);

  root.write("/proc/sys/kernel/threads-max", "700\n");
  CHECK(limits.limit_on(LimitedResource::tasks, {7})->kind == LimitKind::host_threads);

  root.write("/sys/fs/cgroup/ci/pids.max", "600\n");
  root.write("/sys/fs/cgroup/ci/pids.current", "600\n");
  CHECK(limits.limit_on(LimitedResource::tasks, {7})->cgroup == "/ci");
}

TEST_CASE("limits: under version 1, a process that is exiting does not say which limit refused it") {
  const FakeRoot root;
  root.write("/proc/self/mountinfo", "31 1 0:27 / /pids rw - cgroup cgroup rw,pids\n");
  root.write("/pids/few/pids.max", "50\n");
  root.write("/pids/few/pids.current", "50\n");
  root.write("/proc/6/cgroup", "2:pids:/few\n");
  root.write("/proc/7/cgroup", "2:pids:/\n");
  root.write("/proc/7/limits", "Max processes   2771   2771   processes\n");
  root.write("/proc/7/stat", "7 (a) b) R 6 7 7 0 -1 4194308 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n");
  const LimitReader limits(root.path());
  CHECK(!limits.limit_on(LimitedResource::tasks, {7}));
  CHECK(limits.limit_on(LimitedResource::tasks, {7, 6})->cgroup == "/few");

  root.write("/proc/7/stat", "7 (a) b) R 6 7 7 0 -1 4194304 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n");
  CHECK(limits.limit_on(LimitedResource::tasks, {7, 6})->kind == LimitKind::user_processes);
}

TEST_CASE("a figure that is too large to be real is capped before any sum") {
  CHECK(leading_number("9223372036854775807") == std::int64_t{1} << 46);
  CHECK(leading_number("-5") == 0);
}

}  // namespace
}  // namespace leakwatch
