#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include "kernel/files.h"
#include "kernel/requirements.h"
#include "model/text.h"
#include "symbolize/live/observe.h"
#include "symbolize/native/unwinder.h"
#include "symbolize/python/environment_calls.h"
#include "symbolize/python/layout.h"
#include "symbolize/worker/held_process.h"
#include "symbolize/worker/messages.h"
#include "symbolize/worker/sandbox.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxNameLength = 400;

void write_answer(WorkerAnswer answer) {
  if (answer.stack) {
    for (Frame& frame : answer.stack->frames) {
      frame.function = shorten(repair_utf8(frame.function), kMaxNameLength);
      frame.file = shorten(repair_utf8(frame.file), kMaxNameLength);
    }
  }
  const std::string line = encode_answer(answer);
  if (write(STDOUT_FILENO, line.data(), line.size()) != std::ssize(line)) _exit(1);
}

Result<WorkerJob> read_job() {
  std::string bytes(std::max<off_t>(lseek(STDIN_FILENO, 0, SEEK_END), 0), '\0');
  if (!memory_of_file(STDIN_FILENO)(0, bytes)) return fail("no job");
  return decode_job(bytes);
}

// The agent is out of the OOM killer's reach. A parser of strangers' files must not be.
void accept_oom_killer() {
  const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) (void)write_all(score.get(), "0");
}

// Says so if the process is left out.
bool may_read_stacks(const Viewer& viewer, const ProcessDirectory& process) {
  const auto credentials = process.credentials();
  if (!credentials || may_trace(viewer, *credentials)) return credentials.has_value();
  const std::string note = fmt::format("user {} may not trace this process, so it was not read", viewer.uid);
  write_answer({.stack = Stack{.language = "native", .pid = process.pid(), .note = note}});
  return false;
}

void answer_for_held(const std::vector<HeldProcess>& processes, const std::vector<Activity>& activities) {
  const auto answer = [&](Stack stack) {
    const auto activity = std::ranges::find(activities, stack.tid.value_or(0), &Activity::tid);
    if (activity != activities.end() && !activity->doing.empty())
      stack.note = activity->doing + (stack.note.empty() ? "" : "; " + stack.note);
    write_answer({.stack = std::move(stack)});
  };
  // Python's are quick to read and say more, so they must not wait for a large binary's DWARF.
  for (const auto& process : processes) process.python_stacks(answer);
  for (const auto& process : processes) process.native_stacks(answer);
}

void answer_for_samples(const SampledProcess& process) {
  Unwinder unwinder(process.mappings);
  for (const auto& [registers, stack] : process.samples) {
    write_answer({.stack = Stack{.frames = unwinder.frames(
                                     registers, memory_of_copy(registers[kStackPointer], stack))}});
  }
}

void answer_for_python(const Mapping& mapping) {
  const auto binary = Binary::open(mapping.fd);
  const auto linked = binary ? binary->linked_address(mapping.offset) : std::nullopt;
  if (!linked) return;
  const auto layout = find_python(*binary);
  if (!layout) return write_answer({.refusal = layout.error().message});
  if (*layout) write_answer({.python = relocated(**layout, -*linked)});
}

void answer_for_environment_calls(int file) {
  if (const auto binary = Binary::open(file))
    write_answer({.environment_calls = find_environment_calls(*binary)});
}

Result<> serve(const WorkerJob& job) {
  // Should the agent die, this still ends, and lets go of the processes.
  alarm(static_cast<unsigned>(std::ceil(job.limit_seconds)) + 1);
  close_all_but(descriptors_of(job));
  raise_descriptor_limit();
  accept_oom_killer();

  std::vector<ProcessDirectory> live;
  for (const Identity identity : job.live) {
    auto process = ProcessDirectory::open(identity);
    if (process && may_read_stacks(job.viewer, *process)) live.push_back(std::move(*process));
  }
  auto activities = observe(live, from_seconds(job.observation_seconds));
  MappedFiles files;
  std::vector<HeldProcess> held;
  held.reserve(live.size());
  for (const auto& process : live) {
    // Asked again once it is paused, since it may have executed sudo meanwhile.
    HeldProcess paused(process, files);
    if (may_read_stacks(job.viewer, process)) {
      held.push_back(std::move(paused));
    } else {
      std::erase_if(activities, [&](const Activity& activity) { return activity.pid == process.pid(); });
    }
  }
  for (const auto& activity : activities) write_answer({.activity = activity});
  live.clear();

  if (auto confined = confine_self(); !confined) return confined;
  answer_for_held(held, activities);
  for (const auto& process : job.sampled) answer_for_samples(process);
  if (job.python) answer_for_python(*job.python);
  if (job.environment_calls_of >= 0) answer_for_environment_calls(job.environment_calls_of);
  return {};
}

}  // namespace

void worker_main() { _exit(read_job().and_then(serve) ? 0 : 1); }

}  // namespace leakwatch
