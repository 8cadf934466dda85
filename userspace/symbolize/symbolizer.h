#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bpf/python_layout.h"
#include "model/result.h"
#include "model/stack.h"
#include "symbolize/activity.h"
#include "symbolize/image.h"
#include "symbolize/live/process_directory.h"

// Binaries come from watched processes, so none is parsed here: each call starts a confined worker,
// and blocks until that has answered or the limit has passed. Keep them off the agent's loop.
namespace leakwatch {

// The hidden subcommand that must lead to worker_main().
inline constexpr const char* kWorkerCommand = "symbolize";
[[noreturn]] void worker_main();

struct Dump {
  std::vector<Stack> stacks;  // in the order of the processes, Python's before native ones
  std::vector<Activity> activities;
};

// Every thread's stack, as far as time allows; a stack without frames says what is missing. The
// processes are first watched for `observation`, then paused until the call returns.
Dump dump_stacks(const std::vector<Identity>& processes, Nanos observation, Nanos limit);

// The registers and the top of the stack of a thread, at some earlier time.
struct NativeSample {
  Registers registers{};
  std::string stack;  // from the stack pointer up
};

struct SampledProcess {
  std::vector<Mapping> mappings;
  std::vector<NativeSample> samples;
};

// The frames of each sample, in order. Those that time did not allow are empty.
std::vector<std::vector<Frame>> name_samples(const std::vector<SampledProcess>& processes, Nanos limit);

// The layout of the CPython in a mapped file, with addresses as if that mapping began at 0.
Result<std::optional<python_layout>> inspect_python(const Mapping& mapping, Nanos limit);

}  // namespace leakwatch
