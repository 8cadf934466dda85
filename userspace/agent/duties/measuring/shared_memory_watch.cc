#include "agent/duties/measuring/shared_memory_watch.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "host/shared_memory.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kLeastListed = 256 * kKiB;
constexpr std::size_t kMaxListed = 1000;
constexpr std::size_t kMaxFollowed = 20'000;
constexpr std::size_t kMaxRootsPerRun = 16;
constexpr std::size_t kMaxEstates = 1000;
constexpr int kRestPerMeasuring = 100;

std::shared_ptr<Fd> open_root(const std::string& path) {
  return std::make_shared<Fd>(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

SharedMemory as_created(const SharedObject& made, const TestTable& tests) {
  SharedMemory object{repair_utf8(made.object.path), made.object.device, made.object.id, made.pid};
  if (made.owner.kind == Owner::Kind::test) object.test = tests[made.owner.index].name;
  return object;
}

void add_leftovers(const RunState& state, const std::vector<SharedMemory>& left, Facts& facts) {
  std::map<std::pair<std::uint32_t, std::uint64_t>, Owner> owners;
  for (const SharedObject& made : state.shared_objects())
    owners.emplace(std::pair(made.object.device, made.object.id), made.owner);
  for (const SharedMemory& object : left) {
    const Owner owner = owners.at({object.device, object.id});
    if (owner.is_phase()) continue;
    facts.leftovers.push_back({.kind = FindingKind::tmpfs,
                               .blame = {.tests = state.tests().tests_of(owner)},
                               .type = object.path.empty() ? "System V segment" : "tmpfs file",
                               .target = object.path,
                               .bytes = object.bytes});
  }
}

std::vector<SharedMemory> worth_listing(std::vector<SharedMemory> objects) {
  std::erase_if(objects, [](const SharedMemory& object) { return object.bytes < kLeastListed; });
  std::ranges::stable_sort(objects, std::greater(), &SharedMemory::bytes);
  objects.resize(std::min(objects.size(), kMaxListed));
  return objects;
}

}  // namespace

// The service may have a /tmp of its own, so the host's files are looked for below init's root too.
SharedMemoryWatch::SharedMemoryWatch(Agent& agent)
    : host_root_{{0, open_root("/")}, {1, open_root("/proc/1/root")}}, worker_(agent.loop, "tmpfs") {}

std::vector<SharedMemory> SharedMemoryWatch::measure(std::vector<SharedMemory> objects, const Roots& roots) {
  std::vector<int> fds;
  for (const auto& [mount_namespace, root] : roots) fds.push_back(root->get());
  return measure_shared_memory(std::move(objects), fds);
}

void SharedMemoryWatch::on_run_begun(WatchedRun& run) {
  const Run& description = run.state.description();
  estates_[description.id] = {.uid = description.uid, .roots = host_root_};
}

void SharedMemoryWatch::on_event(const Event& event, WatchedRun* run) {
  const auto* created = std::get_if<SharedObjectCreated>(&event.what);
  const LiveProcess* process = created && run ? run->state.find_process(event.pid) : nullptr;
  if (!process) return;
  Estate& estate = estates_[run->state.description().id];
  const std::uint32_t mount_namespace = process->program.mount_namespace;
  if (!estate.roots.contains(mount_namespace) && estate.roots.size() < kMaxRootsPerRun) {
    if (auto root = open_root(fmt::format("/proc/{}/root", event.pid)); *root)
      estate.roots[mount_namespace] = root;
  }
  const SharedObject& made = run->state.shared_objects().back();
  if (made.object.id == created->id && estate.measured.size() + estate.fresh.size() < kMaxFollowed) {
    estate.fresh.push_back(as_created(made, run->state.tests()));
  }
}

void SharedMemoryWatch::on_tick(Nanos now) {
  if (now < next_at_) return;
  std::map<std::string, Estate> due;
  for (auto& [id, estate] : estates_) {
    std::ranges::move(std::exchange(estate.fresh, {}), std::back_inserter(estate.measured));
    if (!estate.measured.empty()) due.emplace(id, estate);
  }
  if (due.empty()) return;

  const bool all_ended = std::ranges::all_of(due, [](const auto& entry) { return entry.second.run_ended; });
  next_at_ = Nanos::max();
  worker_.submit(
      [due = std::move(due)]() mutable {
        for (auto& [id, estate] : due) estate.measured = measure(std::move(estate.measured), estate.roots);
        return std::move(due);
      },
      [this, began = now, least_rest = all_ended ? 10s : 500ms](std::map<std::string, Estate> measured) {
        take_measurements(std::move(measured));
        const Nanos finished = monotonic_now();
        next_at_ = finished + std::clamp<Nanos>((finished - began) * kRestPerMeasuring, least_rest, 10s);
      });
}

void SharedMemoryWatch::take_measurements(std::map<std::string, Estate>&& measured) {
  for (auto& [id, fresh] : measured) {
    const auto estate = estates_.find(id);
    if (estate == estates_.end() || estate->second.run_ended != fresh.run_ended) continue;
    estate->second.measured = std::move(fresh.measured);
    if (fresh.run_ended && estate->second.measured.empty()) estates_.erase(estate);
  }
}

Duty::Epilogue SharedMemoryWatch::on_run_ending(WatchedRun& run) {
  // An open root would keep a finished container's mounts alive.
  auto estate = estates_.extract(run.state.description().id);
  if (!estate || run.state.shared_objects().empty()) return nullptr;
  return [roots = std::move(estate.mapped().roots)](const WatchedRun& ended, Facts& facts) {
    std::vector<SharedMemory> objects;
    for (const SharedObject& made : ended.state.shared_objects())
      objects.push_back(as_created(made, ended.state.tests()));
    objects = measure(std::move(objects), roots);
    add_leftovers(ended.state, objects, facts);
    facts.report.shared_memory = worth_listing(std::move(objects));
  };
}

void SharedMemoryWatch::on_run_judged(const Report& report) {
  if (report.shared_memory.empty() || estates_.size() >= kMaxEstates) return;
  estates_[report.run.id] = {report.run.uid, true, host_root_, report.shared_memory};
}

std::vector<Holding> SharedMemoryWatch::holdings() const {
  std::vector<Holding> holdings;
  for (const auto& [id, estate] : estates_) {
    std::map<std::optional<std::string>, Party> by_test;
    for (const SharedMemory& object : estate.measured) {
      if (object.bytes < kLeastListed) continue;
      const std::string what = object.path.empty() ? "System V segments" : "files such as " + object.path;
      const Party first{.run = id,
                        .test = object.test,
                        .pid = object.pid,
                        .program = "shared memory",
                        .command = what,
                        .test_finished = estate.run_ended,
                        .uid = estate.uid};
      by_test.try_emplace(object.test, first).first->second.bytes += object.bytes;
    }
    for (auto& [test, party] : by_test)
      holdings.push_back({fmt::format("{}/tmpfs/{}", id, test.value_or("")), std::move(party)});
  }
  return holdings;
}

}  // namespace leakwatch
