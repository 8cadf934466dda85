#include "engine/run/shared_memory.h"

#include <algorithm>

#include "judge/findings/patterns.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSharedMemoryListed = 5000;
constexpr std::int64_t kManySmallObjects = 20;

// Small ones count where there are many alike.
void drop_trifles(std::vector<SharedMemory>& left) {
  struct Pile {
    std::int64_t count = 0;
    Bytes bytes = 0;
  };
  const auto likeness = [](const SharedMemory& object) { return folder_pattern_of("file", object.path); };
  std::map<std::string, Pile> piles;
  for (const SharedMemory& object : left) {
    if (object.bytes >= kLeastSharedMemoryListed) continue;
    Pile& pile = piles[likeness(object)];
    ++pile.count;
    pile.bytes += object.bytes;
  }
  std::erase_if(left, [&](const SharedMemory& object) {
    if (object.bytes >= kLeastSharedMemoryListed) return false;
    const Pile& pile = piles[likeness(object)];
    return pile.count < kManySmallObjects && pile.bytes < kLeastSharedMemoryListed;
  });
}

}  // namespace

SharedMemory describe_shared_object(const SharedObject& made, const TestTable& tests) {
  SharedMemory object{repair_utf8(made.object.path), made.object.device, made.object.id, made.pid};
  if (made.owner.kind == Owner::Kind::test) object.test = tests[made.owner.index].name;
  return object;
}

void add_shared_memory_left(Facts& facts, const RunState& state, std::vector<SharedMemory> left) {
  if (left.empty()) return;
  std::map<std::pair<std::uint32_t, std::uint64_t>, const SharedObject*> creations;
  for (const SharedObject& made : state.shared_objects())
    creations.emplace(std::pair(made.object.device, made.object.id), &made);
  for (const SharedMemory& object : left) {
    const SharedObject* made = creations[{object.device, object.id}];
    if (!made || made->owner.is_phase()) continue;
    facts.leftovers.push_back({.kind = FindingKind::tmpfs,
                               .blame = {.tests = state.tests().tests_of(made->owner)},
                               .type = object.path.empty() ? "System V segment" : "tmpfs file",
                               .target = object.path,
                               .bytes = object.bytes,
                               .taken_seconds = made->seconds});
  }

  drop_trifles(left);
  std::ranges::stable_sort(left, std::greater(), &SharedMemory::bytes);
  left.resize(std::min(left.size(), kMaxSharedMemoryListed));
  facts.report.shared_memory = std::move(left);
}

}  // namespace leakwatch
