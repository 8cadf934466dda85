#include <unistd.h>

#include "runners/injection.h"
#include "runners/known/all.h"

namespace leakwatch {
namespace {

void inject_ruby(Injection& injection) {
  const std::string preload = injection.path_of("ruby/leakwatch.rb");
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

Runner rspec_runner() {
  return {.name = "RSpec",
          .process_test = rspec_process,
          .resolution = "process",
          .finer = kUseAdapters,
          .inject = inject_ruby};
}

Runner minitest_runner() { return {"minitest", minitest_file, "file", kUseAdapters}; }

}  // namespace leakwatch
