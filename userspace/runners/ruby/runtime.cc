#include "runners/runtime.h"

#include <unistd.h>

#include <csignal>

#include "runners/injection.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

constexpr int kRubyStackSignal = 37;  // the adapter traps it; the C library and Ruby leave it free

void inject_ruby(Injection& injection) {
  const std::string preload = injection.path_of("ruby/adapter/leakwatch.rb");
  if (injection.can_be_an_option(preload, R_OK)) injection.append("RUBYOPT", ' ', "-r" + preload);
}

// Bundler loads rspec into its own process.
std::string rspec_process(const Launch& launch) {
  const bool by_bundler =
      runs(launch.program, "bundle*") && argument_after(launch.program, "exec") == "rspec";
  return runs(launch.program, "ruby*") && (runs(launch.program, "rspec") || by_bundler) ? "rspec" : "";
}

// Nothing shows minitest but the names that its files are given by custom.
std::string minitest_file(const Launch& launch) {
  if (!runs(launch.program, "ruby*")) return {};
  if (!find_argument(launch.program, "*/rake_test_loader.rb").empty()) return "minitest";
  for (const char* pattern : {"*_test.rb", "test_*.rb", "*/test_*.rb"}) {
    const std::string_view file = find_argument(launch.program, pattern);
    if (!file.empty() && (runs(launch.program, "*.rb") || !find_argument(launch.program, "-I").empty()))
      return std::string(file);
  }
  return {};
}

}  // namespace

Runtime ruby_runtime() {
  return {.name = "Ruby",
          .programs = {"ruby*"},
          .is_interpreter = true,
          .options_with_values = {"-I", "-r", "-C", "-E"},
          .has_collector = true,
          .own_threads = {"ruby-spare"},  // the adapter's title for the threads that Ruby keeps for reuse
          .reuses_threads = true,
          .heap_limit_phrases = {"failed to allocate memory"},
          .stack_signal = kRubyStackSignal,
          .stack_end_phrases = {"leakwatch: end of stacks"},
          .printed_thread = quoted_thread_in,
          .printed_frame = at_frame_in,
          .runners = {{"RSpec", rspec_process, "process", kUseAdapters},
                      {"minitest", minitest_file, "file", kUseAdapters}},
          .rules = {{"rspec", "rspec *"},
                    {"rspec", "bundle exec rspec *"},
                    {"minitest", "*_test.rb *"},
                    {"minitest", "rake_test_loader.rb *"}},
          .inject = inject_ruby};
}

}  // namespace leakwatch
