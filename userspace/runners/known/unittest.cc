#include "runners/injection.h"
#include "runners/known/all.h"

namespace leakwatch {

Runner unittest_runner() {
  return {.name = "unittest",
          .process_test = [](const Launch& launch) -> std::string {
            const bool is_python = runs(launch.program, "python*");
            return is_python && argument_after(launch.program, "-m") == "unittest" ? "unittest" : "";
          },
          .resolution = "process",
          .finer = kUseAdapters,
          // pytest finds its plugin in the same folder, by the dist-info. With PYTEST_PLUGINS, a test that
          // replaces PYTHONPATH for a child pytest would make that child fail.
          .inject =
              [](Injection& injection) { injection.append("PYTHONPATH", ':', injection.path_of("python")); }};
}

}  // namespace leakwatch
