#include "runners/runtime.h"

#include "runners/injection.h"

namespace leakwatch {
namespace {

std::string unittest_process(const Launch& launch) {
  const bool is_python = runs(launch.program, "python*");
  return is_python && argument_after(launch.program, "-m") == "unittest" ? "unittest" : "";
}

// pytest finds its plugin in the same folder, by the dist-info. With PYTEST_PLUGINS, a test that
// replaces PYTHONPATH for a child pytest would make that child fail.
void inject_python(Injection& injection) {
  injection.append("PYTHONPATH", ':', injection.path_of("python/adapter"));
}

}  // namespace

Runtime python_runtime() {
  return {.name = "Python",
          .programs = {"python*", "pypy*", "pytest", "unittest"},
          .is_interpreter = true,
          .options_with_values = {"-W", "-X"},
          .has_collector = true,
          .runners = {{"unittest", unittest_process, "process", kUseAdapters}},
          // pytest under any other name is found at its first test. A rule lets its start-up be seen too.
          .rules = {{"pytest", "pytest *"},
                    {"pytest", "pytest-3 *"},
                    {"pytest", "py.test *"},
                    {"pytest", "* -u *-c import sys;exec(eval(sys.stdin.readline())) ", true},
                    {"unittest", "unittest *"}},
          .inject = inject_python};
}

}  // namespace leakwatch
