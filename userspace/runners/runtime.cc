#include "runners/runtime.h"

#include <algorithm>
#include <csignal>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kRubyStackSignal = 37;  // the adapter traps it; the C library and Ruby leave it free

bool matches_any(const std::vector<std::string_view>& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) { return glob_match(pattern, text); });
}

}  // namespace

bool Runtime::owns_thread(std::string_view title) const { return matches_any(own_threads, title); }

std::span<const Runtime> known_runtimes() {
  static const std::vector<Runtime> runtimes{
      {.name = "Python",
       .programs = {"python*", "pypy*", "pytest", "unittest"},
       .is_interpreter = true,
       .has_collector = true},
      // A Worker that is left shows by its descriptors; its thread looks like any of libuv's.
      {.name = "Node",
       .programs = {"node", "nodejs", "deno", "bun"},
       .is_interpreter = true,
       .has_collector = true,
       .own_threads = {"*"},
       .heap_limit_phrases = {"heap out of memory"},
       .stack_signal = SIGINT},
      {.name = "Go",
       .programs = {"*.test", "go test"},
       .has_collector = true,
       .own_threads = {"*"},
       .stack_signal = SIGQUIT},
      {.name = "JVM",
       .programs = {"java"},
       .has_collector = true,
       .own_threads = {"C1 Compiler*", "C2 Compiler*", "JVMCI*", "GC Thread*", "G1 *", "ZWorker*",
                       "Shenandoah*", "Attach Listener", "process reaper*", "ForkJoinPool*", "Cleaner-*",
                       "Keep-Alive-*", "CompletableFutu*", "VirtualThread-*", "junit-jupiter-*",
                       "leakwatch*"},
       .heap_limit_phrases = {"OutOfMemoryError"},
       .stack_signal = SIGQUIT},
      // The adapter gives this title to the threads that Ruby keeps for reuse.
      {.name = "Ruby",
       .programs = {"ruby*"},
       .is_interpreter = true,
       .has_collector = true,
       .own_threads = {"ruby-spare"},
       .reuses_threads = true,
       .heap_limit_phrases = {"failed to allocate memory"},
       .stack_signal = kRubyStackSignal},
      {.name = "script", .programs = {"perl*", "bash", "dash", "sh", "zsh"}, .is_interpreter = true},
      {.name = "managed", .programs = {"php*", "lua*", "dotnet", "mono", "beam.smp"}, .has_collector = true},
  };
  return runtimes;
}

const Runtime& runtime_of(const Program& program, std::string_view runner) {
  static const Runtime native{.name = "native"};
  for (const Runtime& runtime : known_runtimes()) {
    if (matches_any(runtime.programs, base_name(program.path)) || matches_any(runtime.programs, runner))
      return runtime;
  }
  return native;
}

}  // namespace leakwatch
