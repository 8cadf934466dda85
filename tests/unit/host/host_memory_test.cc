#include "host/host_memory.h"

#include <doctest/doctest.h>
#include <sys/sysinfo.h>

#include "host/fake_root.h"

namespace leakwatch {
namespace {

void write_swapping_host(const FakeRoot& root) {
  root.write("/proc/meminfo",
             "MemTotal: 8000 kB\nMemFree: 2000 kB\nMemAvailable: 4000 kB\nSwapCached: 50 kB\nActive: 9 kB\n"
             "Active(file): 1000 kB\nInactive(file): 1500 kB\nSwapTotal: 1000 kB\nSwapFree: 600 kB\n"
             "AnonPages: 3000 kB\nMapped: 300 kB\nShmem: 100 kB\nSUnreclaim: 30 kB\nKernelStack: 2 kB\n"
             "PageTables: 8 kB\nShmemHugePages: 7 kB\n");
  root.write("/proc/vmstat", "workingset_refault_anon 9\nworkingset_refault_file 5\npswpin 1\npswpout 7\n");
  root.write(
      "/proc/zoneinfo",
      "Node 0, zone DMA\n  pages free 9\n        low      1\n        high     2\n  pagesets\n"
      "              high:  378\nNode 1, zone Normal\n        high     3\n              high_min: 4\n");
  root.write("/proc/pressure/memory", "some avg10=0.00 total=1500\nfull avg10=0.00 total=20\n");
  root.write("/proc/sys/vm/swappiness", "60\n");
}

TEST_CASE("the host's figures come from meminfo, vmstat, zoneinfo and PSI") {
  const FakeRoot root;
  write_swapping_host(root);
  auto reader = HostMemoryReader::open(root.path()).value();
  const MemorySample sample = reader.read(1s).sample;
  CHECK(sample.capacity_bytes == 8000 * kKiB);
  CHECK(sample.held_bytes == (3000 + 100 + 400 - 50 + 40) * kKiB);
  CHECK(sample.free_bytes == 2000 * kKiB - 5 * page_bytes());
  CHECK(sample.mapped_cache_bytes == 200 * kKiB);
  CHECK(sample.swap_room_bytes == 600 * kKiB);
  CHECK(sample.swapped_out_bytes == 7 * page_bytes());
  CHECK(sample.refaulted_bytes == 5 * page_bytes());
  CHECK(sample.stalled == 1500us);
  CHECK(!sample.cache_goes_first);

  root.write("/proc/pressure/memory", "");
  root.write("/proc/sys/vm/swappiness", "0\n");
  const MemorySample later = reader.read(1h).sample;
  CHECK(!later.stalled);
  CHECK(later.cache_goes_first);
}

TEST_CASE("swap to zram frees only what compression saves") {
  const FakeRoot root;
  write_swapping_host(root);
  root.write("/proc/swaps",
             "Filename\t\tType\t\tSize\t\tUsed\t\tPriority\n/dev/zram0   partition\t1000\t\t400\t\t100\n");
  root.write("/sys/block/zram0/mm_stat", "400000000 90000000 100000000        0 1 0 0 0 0\n");
  CHECK(HostMemoryReader::open(root.path())->read(0s).sample.swap_room_bytes == 450 * kKiB);

  root.write("/proc/swaps", "/dev/zram0 partition 1000 400 100\n/dev/overfull partition 1 600 1\n");
  CHECK(HostMemoryReader::open(root.path())->read(0s).sample.swap_room_bytes == 450 * kKiB);
}

TEST_CASE("a root without meminfo is an error that names the file") {
  const FakeRoot root;
  CHECK(HostMemoryReader::open(root.path()).error().message ==
        "cannot open " + root.path() + "/proc/meminfo: No such file or directory");
}

TEST_CASE("the real host reads as the kernel reports it") {
  struct sysinfo info {};
  REQUIRE(::sysinfo(&info) == 0);
  const MemorySample sample = HostMemoryReader::open()->read(0s).sample;
  CHECK(sample.capacity_bytes == static_cast<Bytes>(info.totalram * info.mem_unit));
  CHECK(sample.held_bytes > 0);
  CHECK(sample.available_bytes < sample.capacity_bytes);
}

}  // namespace
}  // namespace leakwatch
