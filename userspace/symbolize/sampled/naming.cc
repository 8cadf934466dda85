#include "symbolize/sampled/naming.h"

#include <algorithm>
#include <map>

#include "symbolize/python/layout.h"
#include "symbolize/sampled/origin.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxOriginsOfList = 512;
constexpr std::size_t kMaxOriginsUnwound = 4096;
constexpr std::size_t kMaxStacksOfList = 32;
constexpr std::size_t kMaxStacksBeforeThreads = 3;

using NativeFrames = std::map<const Origin*, std::vector<Frame>>;

// Adds up the shares that have the same key, and keeps the heaviest.
template <typename Key>
std::vector<std::pair<Key, OriginShare>> heaviest(const std::vector<OriginShare>& shares, std::size_t limit,
                                                  const std::function<Key(const Origin&)>& key_of) {
  std::map<Key, OriginShare> sums;
  for (const auto& [origin, bytes, count] : shares) {
    if (!origin) continue;
    OriginShare& sum = sums.try_emplace(key_of(*origin), OriginShare{origin}).first->second;
    sum.bytes += bytes;
    sum.count += count;
  }
  std::vector<std::pair<Key, OriginShare>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& sum) { return sum.second.bytes + sum.second.count; });
  ranked.resize(std::min(ranked.size(), limit));
  return ranked;
}

bool fits_in(const SampledProcess& process, const std::vector<Mapping>& mappings) {
  // They are taken for one address space if they share a mapping, and disagree about none.
  bool shares_one = false;
  for (const Mapping& mapping : mappings) {
    for (const Mapping& known : process.mappings) {
      if (known.end <= mapping.start || mapping.end <= known.start) continue;
      if (known != mapping) return false;
      shares_one = true;
    }
  }
  return shares_one;
}

std::vector<Mapping> mappings_to_read(const Origin& origin) {
  std::vector<Mapping> mappings;
  for (const MappedCode& code : origin.code) {
    const bool wanted = origin.python.empty() || !is_named_like_python(code.file->path());
    if (wanted) code.file->open(origin.pid, code.mapping());
    mappings.push_back(code.mapping());
    if (!wanted) mappings.back().fd = -1;
  }
  return mappings;
}

// Samples from one address space go together, so that its binaries are read once.
NativeFrames unwind_origins(const std::vector<const Origin*>& origins, Nanos limit) {
  std::vector<SampledProcess> processes;
  std::vector<std::vector<const Origin*>> members;
  for (const Origin* origin : origins) {
    const auto mappings = mappings_to_read(*origin);
    const std::size_t place =
        std::ranges::find_if(processes, [&](const auto& known) { return fits_in(known, mappings); }) -
        processes.begin();
    processes.resize(std::max(processes.size(), place + 1));
    members.resize(processes.size());
    auto& known = processes[place].mappings;
    for (const Mapping& mapping : mappings) {
      if (std::ranges::find(known, mapping) == known.end()) known.push_back(mapping);
    }
    processes[place].samples.push_back(origin->native_sample());
    members[place].push_back(origin);
  }

  auto frames = name_samples(processes, limit);
  NativeFrames named;
  auto next = frames.begin();
  for (const auto& group : members) {
    for (const Origin* origin : group) named[origin] = std::move(*next++);
  }
  return named;
}

// Under Python, native frames matter only where an extension module has some, inside the interpreter's.
std::vector<Frame> frames_of(const Origin& origin, const NativeFrames& named) {
  const auto native = named.find(&origin);
  std::vector<Frame> frames = native == named.end() ? std::vector<Frame>() : native->second;
  if (origin.python.empty()) return frames;
  frames.erase(std::ranges::find_if(frames, is_named_like_python, &Frame::file), frames.end());
  if (std::ranges::all_of(frames, is_beneath_python, &Frame::file)) frames.clear();
  for (const auto& [code, offset] : origin.python) frames.push_back(python_frame(*code, offset));
  return frames;
}

std::vector<Stack> stacks_of(const std::vector<OriginShare>& shares, const NativeFrames& named) {
  std::vector<Stack> stacks;
  const auto by_frames = [&](const Origin& origin) { return frames_of(origin, named); };
  for (auto& [frames, sum] : heaviest<std::vector<Frame>>(shares, kMaxStacksOfList, by_frames)) {
    if (frames.empty()) continue;
    Stack& stack =
        stacks.emplace_back(Stack{sum.origin->python.empty() ? "native" : "python", std::move(frames)});
    if (sum.bytes > 0) stack.bytes = sum.bytes;
    if (sum.count > 0) stack.count = sum.count;
  }
  return stacks;
}

}  // namespace

std::vector<std::vector<Stack>> name_origins(const std::vector<std::vector<OriginShare>>& lists,
                                             Nanos limit) {
  std::vector<std::vector<OriginShare>> chosen(lists.size());
  std::vector<const Origin*> native;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const auto by_identity = [](const Origin& origin) { return &origin; };
    for (const auto& [origin, sum] : heaviest<const Origin*>(lists[i], kMaxOriginsOfList, by_identity)) {
      chosen[i].push_back(sum);
      if (!origin->code.empty() && native.size() < kMaxOriginsUnwound) native.push_back(origin);
    }
  }
  const NativeFrames named = unwind_origins(native, limit);
  std::vector<std::vector<Stack>> stacks;
  stacks.reserve(lists.size());
  for (const auto& shares : chosen) stacks.push_back(stacks_of(shares, named));
  return stacks;
}

void name_origins_of(std::vector<Finding>& findings, Nanos limit) {
  std::vector<std::vector<OriginShare>> lists;
  lists.reserve(findings.size());
  for (Finding& finding : findings) lists.push_back(std::exchange(finding.origins, {}));
  auto named = name_origins(lists, limit);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    auto& stacks = findings[i].stacks;
    const auto in_front = std::min(named[i].size(), kMaxStacksBeforeThreads);
    stacks.insert(stacks.begin(), named[i].begin(), named[i].begin() + in_front);
    stacks.insert(stacks.end(), named[i].begin() + in_front, named[i].end());
  }
}

}  // namespace leakwatch
