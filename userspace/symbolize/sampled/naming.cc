#include "symbolize/sampled/naming.h"

#include <algorithm>
#include <map>

#include "kernel/python_file.h"
#include "symbolize/sampled/sampled_stack.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxOriginsUnwound = 4096;

using NativeFrames = std::map<const SampledStack*, std::vector<Frame>>;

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

std::vector<Mapping> mappings_to_read(const SampledStack& origin) {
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
NativeFrames unwind_origins(const std::vector<const SampledStack*>& origins, Nanos limit) {
  std::vector<SampledProcess> processes;
  std::vector<std::vector<const SampledStack*>> members;
  for (const SampledStack* origin : origins) {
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
    for (const SampledStack* origin : group) named[origin] = std::move(*next++);
  }
  return named;
}

// Under Python, native frames matter only where an extension module has some, inside the interpreter's.
std::vector<Frame> frames_of(const SampledStack& origin, const NativeFrames& named) {
  const auto native = named.find(&origin);
  std::vector<Frame> frames = native == named.end() ? std::vector<Frame>() : native->second;
  if (origin.python.empty()) return frames;
  frames.erase(std::ranges::find_if(frames, is_named_like_python, &Frame::file), frames.end());
  if (std::ranges::all_of(frames, is_beneath_python, &Frame::file)) frames.clear();
  for (const auto& [code, offset] : origin.python) frames.push_back(python_frame(*code, offset));
  return frames;
}

}  // namespace

OriginNames name_origins(const std::vector<OriginRef>& origins, Nanos limit) {
  std::vector<const SampledStack*> native;
  for (const OriginRef& origin : origins) {
    if (!origin->sample->code.empty() && native.size() < kMaxOriginsUnwound)
      native.push_back(origin->sample.get());
  }
  const NativeFrames unwound = unwind_origins(native, limit);

  OriginNames names;
  for (const OriginRef& origin : origins) {
    std::vector<Frame> frames = frames_of(*origin->sample, unwound);
    if (!frames.empty())
      names[origin->id] = {origin->sample->python.empty() ? "native" : "python", std::move(frames)};
  }
  return names;
}

}  // namespace leakwatch
