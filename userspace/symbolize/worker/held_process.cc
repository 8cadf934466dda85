#include "symbolize/worker/held_process.h"

#include <algorithm>

#include "kernel/python_file.h"
#include "symbolize/native/unwinder.h"
#include "symbolize/python/layout.h"
#include "symbolize/python/reader.h"

namespace leakwatch {
namespace {

// The interpreter is in a file that is named for it, or else in the program, which is mapped first.
Result<std::optional<python_layout>> python_among(const std::vector<Mapping>& mappings) {
  for (const Mapping& mapping : mappings) {
    if (&mapping != mappings.data() && !is_named_like_python(mapping.path)) continue;
    const auto binary = Binary::open(mapping.fd);
    const auto bias = binary ? binary->load_bias(mapping) : std::nullopt;
    if (!bias) continue;
    auto layout = find_python(*binary);
    if (!layout) return layout;
    if (*layout) return relocated(**layout, *bias);
  }
  return std::nullopt;
}

}  // namespace

HeldProcess::HeldProcess(const ProcessDirectory& process, MappedFiles& files)
    : pid_(process.pid()), threads_(hold_threads(process)) {
  if (threads_.empty()) return;
  const int tid = threads_.front().tid;  // the main thread may have exited, and then shows no memory
  memory_ = process.open_file(thread_file(tid, "mem"));
  mappings_ = files.mappings_of(process, tid, memory_of_file(memory_.get()));
}

void HeldProcess::python_stacks(const Sink& sink) const {
  const auto layout = python_among(mappings_);
  if (!layout) return sink(stack_of(nullptr, "python", {}, layout.error().message));
  if (!*layout) return;
  auto states = read_python_threads(**layout, memory_of_file(memory_.get()));
  std::ranges::reverse(states);  // the interpreter lists its newest thread first
  for (auto& state : states) {
    if (state.frames.empty() && state.complete) continue;
    const auto thread = std::ranges::find_if(threads_, [&](const HeldThread& held) {
      return held.thread_pointer - state.thread_pointer <= kMaxPthreadGap;
    });
    sink(stack_of(thread == threads_.end() ? nullptr : &*thread, "python", std::move(state.frames),
                  state.complete ? "" : "the outer frames were not read"));
  }
}

void HeldProcess::native_stacks(const Sink& sink) const {
  Unwinder unwinder(mappings_);
  const Memory memory = memory_of_file(memory_.get());
  for (const HeldThread& thread : threads_) {
    if (!memory_) {
      sink(stack_of(&thread, "native", {}, "its memory cannot be read, which takes CAP_SYS_PTRACE"));
    } else if (!thread.registers) {
      sink(stack_of(&thread, "native", {}, "it could not be paused"));
    } else {
      sink(stack_of(&thread, "native", unwinder.frames(*thread.registers, memory), ""));
    }
  }
}

Stack HeldProcess::stack_of(const HeldThread* thread, const char* language, std::vector<Frame> frames,
                            std::string note) const {
  Stack stack{.language = language, .frames = std::move(frames), .pid = pid_, .note = std::move(note)};
  if (thread) {
    stack.tid = thread->tid;
    stack.thread = thread->name;
  }
  return stack;
}

}  // namespace leakwatch
