#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bpf/python_layout.h"
#include "kernel/python_file.h"
#include "model/result.h"
#include "model/stack.h"
#include "model/stack_dump.h"
#include "symbolize/image.h"
#include "symbolize/live/process_directory.h"

// Binaries come from watched processes, so none is parsed here: each call starts a confined worker,
// and blocks until that has answered or the limit has passed. Keep them off the agent's loop.
namespace leakwatch {

// The hidden subcommand that must lead to worker_main().
inline constexpr const char* kWorkerCommand = "symbolize";
[[noreturn]] void worker_main();

// Every thread's stack, as far as time allows; a stack without frames says what is missing. The
// processes are first watched, then paused until the call returns.
Dump dump_stacks(const DumpRequest& request, Nanos limit);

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

struct PythonInspection {
  std::optional<python_layout> layout;  // with addresses as if the mapping began at 0
  std::string why_not;                  // where it is a CPython that cannot be read
};

// It fails only if the worker did, so another try may work.
Result<PythonInspection> inspect_python(const Mapping& mapping, Nanos limit);

// Likewise. Nothing if the file holds no Python that is known.
Result<std::optional<EnvironmentCalls>> inspect_environment_calls(const PythonFile& python, Nanos limit);

}  // namespace leakwatch
