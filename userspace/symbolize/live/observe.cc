#include "symbolize/live/observe.h"

#include <thread>

#include "model/text.h"
#include "symbolize/live/held_threads.h"
#include "symbolize/live/waits.h"

namespace leakwatch {
namespace {

constexpr int kLooks = 10;

// A thread that takes turns at the GIL spins for only part of the time.
constexpr int kLooksRunnableToSpin = 3;

struct Observed {
  const ProcessDirectory* process;
  int tid;
  int looks_runnable = 0;
};

}  // namespace

std::vector<Activity> observe(std::span<const ProcessDirectory> processes, Nanos period) {
  std::vector<Observed> threads;
  for (const auto& process : processes) {
    auto tids = process.numbers_in("task");
    tids.resize(std::min(tids.size(), kMaxThreadsOfProcess));
    for (const int tid : tids) threads.push_back({&process, tid});
  }
  // Runnable, not running: on a crowded host a busy loop may get little time.
  for (int look = 0; period > 0ns && look < kLooks; ++look) {
    for (auto& thread : threads) thread.looks_runnable += thread.process->state(thread.tid) == 'R';
    std::this_thread::sleep_for(period / kLooks);
  }

  DescriptorNames descriptors(processes);
  std::vector<Activity> activities;
  for (const auto& [process, tid, looks_runnable] : threads) {
    std::string doing(kSpinning);
    if (looks_runnable < kLooksRunnableToSpin) doing = describe_wait(*process, tid, descriptors);
    if (period > 0ns && process->state(tid) == 'T') doing = "stopped by a signal";
    activities.push_back({process->pid(), tid, process->name(tid), std::move(doing)});
  }
  return activities;
}

}  // namespace leakwatch
