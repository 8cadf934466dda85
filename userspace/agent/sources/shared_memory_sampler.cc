#include "agent/sources/shared_memory_sampler.h"

#include <fcntl.h>

#include <algorithm>

#include "engine/run/shared_memory.h"
#include "host/shared_memory.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxFollowed = 20'000;
constexpr std::size_t kMaxRootsPerRun = 16;
constexpr std::size_t kMaxRunsFollowed = 1000;
constexpr int kRestPerMeasuring = 100;

std::shared_ptr<Fd> open_root(const std::string& path) {
  return std::make_shared<Fd>(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

std::vector<SharedMemory> measure_below(std::vector<SharedMemory> objects,
                                        const SharedMemorySampler::Roots& roots) {
  std::vector<int> fds;
  for (const auto& [mount_namespace, root] : roots) fds.push_back(root->get());
  return measure_shared_memory(std::move(objects), fds);
}

}  // namespace

// The service may have a /tmp of its own, so the host's files are looked for below init's root too.
SharedMemorySampler::SharedMemorySampler(RunTable& runs, Executor& executor, const Clock& clock)
    : runs_(runs),
      executor_(executor),
      clock_(clock),
      host_roots_{{0, open_root("/")}, {1, open_root("/proc/1/root")}} {}

SharedMemorySampler::Roots SharedMemorySampler::roots_of(const WatchedRun& run) const {
  const auto found = objects_.find(run.description().id);
  return found == objects_.end() ? host_roots_ : found->second.roots;
}

std::vector<SharedMemory> SharedMemorySampler::measure_left(const WatchedRun& run, const Roots& roots) {
  std::vector<SharedMemory> objects;
  for (const SharedObject& made : run.state().shared_objects())
    objects.push_back(describe_shared_object(made, run.state().tests()));
  return objects.empty() ? objects : measure_below(std::move(objects), roots);
}

void SharedMemorySampler::on_event(const Event& event, const WatchedRun* run) {
  const auto* created = std::get_if<SharedObjectCreated>(&event.what);
  const LiveProcess* process = created && run ? run->state().find_process(event.pid) : nullptr;
  if (!process || run->state().shared_objects().empty()) return;  // the run does not keep every one
  const Run& description = run->description();
  RunObjects& objects =
      objects_.try_emplace(description.id, RunObjects{description.uid, false, host_roots_}).first->second;
  const std::uint32_t mount_namespace = process->program.mount_namespace;
  if (!objects.roots.contains(mount_namespace) && objects.roots.size() < kMaxRootsPerRun) {
    if (auto root = open_root(fmt::format("/proc/{}/root", event.pid)); *root)
      objects.roots[mount_namespace] = root;
  }
  const SharedObject& made = run->state().shared_objects().back();
  if (made.object.id == created->id && objects.measured.size() + objects.fresh.size() < kMaxFollowed)
    objects.fresh.push_back(describe_shared_object(made, run->state().tests()));
}

void SharedMemorySampler::on_tick(Nanos now) {
  if (now < next_at_) return;
  ByRunId due;
  for (auto& [id, objects] : objects_) {
    std::ranges::move(std::exchange(objects.fresh, {}), std::back_inserter(objects.measured));
    if (!objects.measured.empty()) due.emplace(id, objects);
  }
  if (due.empty()) return;

  const bool all_ended = std::ranges::all_of(due, [](const auto& entry) { return entry.second.run_ended; });
  auto measure = [due = std::move(due)]() mutable {
    for (auto& [id, objects] : due)
      objects.measured = measure_below(std::move(objects.measured), objects.roots);
    return std::move(due);
  };
  const auto take = [this, began = now, least_rest = all_ended ? 10s : 500ms](ByRunId measured) {
    take_measurements(std::move(measured));
    const Nanos finished = clock_.now();
    next_at_ = finished + std::clamp<Nanos>((finished - began) * kRestPerMeasuring, least_rest, 10s);
  };
  if (executor_.submit({JobLane::measuring}, std::move(measure), take)) next_at_ = Nanos::max();
}

void SharedMemorySampler::take_measurements(ByRunId measured) {
  for (auto& [id, fresh] : measured) {
    const auto known = objects_.find(id);
    if (known == objects_.end() || known->second.run_ended != fresh.run_ended) continue;
    known->second.measured = std::move(fresh.measured);
    if (fresh.run_ended && known->second.measured.empty()) objects_.erase(known);
  }
  publish();
}

// An open root would keep a finished container's mounts alive.
void SharedMemorySampler::on_run_ending(const WatchedRun& run) {
  if (objects_.erase(run.description().id) > 0) publish();
}

void SharedMemorySampler::on_run_judged(const Report& report) {
  if (report.shared_memory.empty() || objects_.size() >= kMaxRunsFollowed) return;
  objects_[report.run.id] = {report.run.uid, true, host_roots_, report.shared_memory};
  publish();
}

void SharedMemorySampler::publish() {
  SharedMemorySampled sampled;
  for (const auto& [id, objects] : objects_) {
    std::map<std::optional<std::string>, Party> by_test;
    for (const SharedMemory& object : objects.measured) {
      const Party first{.run = id,
                        .test = object.test,
                        .pid = object.pid,
                        .program = "shared memory",
                        .command = object.path.empty() ? "System V segments" : "files such as " + object.path,
                        .test_finished = objects.run_ended,
                        .uid = objects.uid};
      by_test.try_emplace(object.test, first).first->second.bytes += object.bytes;
    }
    for (auto& [test, party] : by_test) {
      if (party.bytes >= kLeastSharedMemoryListed) sampled.holders.push_back(std::move(party));
    }
  }
  runs_.publish({.time = clock_.now(), .what = std::move(sampled)});
}

}  // namespace leakwatch
