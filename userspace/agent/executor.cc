#include "agent/executor.h"

#include <pthread.h>

#include <utility>

namespace leakwatch {
namespace {

struct LaneRules {
  const char* name;
  std::size_t most_waiting;  // for each user
  bool finishes_at_exit = false;
};

// In the order of JobLane.
constexpr std::array<LaneRules, kLaneCount> kLaneRules{{
    {"store", 1024, true},
    {"queries", 128},
    {"judge", 512},
    {"replies", 512},
    {"stacks", 1024},
    {"symbols", 256},
    {"cgroups", 1024},
    {"processes", 32},
    {"measuring", 1024},
    {"files", 2048},
    {"discovery", 4096},
    {"uprobes", 8192},
    {"containers", 1024},
    {"upkeep", 64, true},
}};

}  // namespace

// The threads are made now, since a host in trouble may have no room for one later.
Executor::Executor(Loop& loop) : loop_(loop) {
  for (std::size_t i = 0; i < kLaneCount; ++i) {
    lanes_[i].thread = std::thread([this, i] { serve(lanes_[i]); });
    pthread_setname_np(lanes_[i].thread.native_handle(), kLaneRules[i].name);
  }
}

bool Executor::enqueue(JobTag tag, Body body) {
  const auto index = static_cast<std::size_t>(tag.lane);
  const std::lock_guard lock(mutex_);
  if (ending_) return false;
  std::deque<Job>& queue = lanes_[index].queues[tag.user];
  if (queue.size() >= kLaneRules[index].most_waiting) return false;
  queue.push_back({std::move(body), tag.client});
  lanes_[index].changed.notify_one();
  return true;
}

void Executor::serve(LaneState& lane) {
  std::unique_lock lock(mutex_);
  while (true) {
    lane.changed.wait(lock, [&] { return ending_ || !lane.queues.empty(); });
    if (lane.queues.empty()) return;

    auto next = lane.queues.upper_bound(lane.last_served);
    if (next == lane.queues.end()) next = lane.queues.begin();
    Job job = std::move(next->second.front());
    next->second.pop_front();
    lane.last_served = next->first;
    if (next->second.empty()) lane.queues.erase(next);

    lane.running_for = job.client;
    lane.running_stop = {};
    const std::stop_token stop = lane.running_stop.get_token();
    lock.unlock();
    std::exchange(job.body, nullptr)(stop);  // what it holds is freed here, outside the lock
    lock.lock();
    lane.running_for.reset();
  }
}

void Executor::cancel(ClientId client) {
  const std::lock_guard lock(mutex_);
  for (LaneState& lane : lanes_) {
    if (lane.running_for == client) lane.running_stop.request_stop();
    for (auto& [user, queue] : lane.queues)
      std::erase_if(queue, [&](const Job& job) { return job.client == client; });
    std::erase_if(lane.queues, [](const auto& entry) { return entry.second.empty(); });
  }
}

std::size_t Executor::backlog(JobLane lane, std::optional<std::int64_t> user) const {
  const std::lock_guard lock(mutex_);
  const LaneState& state = lanes_[static_cast<std::size_t>(lane)];
  const auto counts = [&](std::int64_t owner) { return user.value_or(owner) == owner; };
  std::size_t jobs = state.running_for && counts(state.last_served) ? 1 : 0;
  for (const auto& [owner, queue] : state.queues) jobs += counts(owner) ? queue.size() : 0;
  return jobs;
}

void Executor::shut_down() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(ending_, true)) return;
    for (std::size_t i = 0; i < kLaneCount; ++i) {
      if (!kLaneRules[i].finishes_at_exit) {
        lanes_[i].queues.clear();
        lanes_[i].running_stop.request_stop();
      }
      lanes_[i].changed.notify_one();
    }
  }
  for (LaneState& lane : lanes_) lane.thread.join();
}

}  // namespace leakwatch
